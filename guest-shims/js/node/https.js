// `node:https`: the client. TLS is the host's.

import { globalAgents, HttpsAgent } from "../http/client/agent.js";
import { readArguments } from "../http/client/options.js";
import { ClientRequest } from "../http/client/request.js";

/** @param {unknown[]} args */
function request(...args) {
  const [options, listener] = readArguments(args);
  return new ClientRequest({ ...options, _defaultAgent: globalAgents.https }, listener);
}

export default {
  Agent: HttpsAgent,
  get globalAgent() {
    return globalAgents.https;
  },
  set globalAgent(agent) {
    globalAgents.https = agent;
  },
  get: (/** @type {unknown[]} */ ...args) => request(...args).end(),
  request,
};
