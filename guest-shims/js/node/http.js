// `node:http`: the client. A sandboxed script cannot listen, so the loader stubs the server.

import { Agent, globalAgents } from "../http/client/agent.js";
import { IncomingMessage } from "../http/client/incoming.js";
import { MAX_HEADER_SIZE } from "../http/client/options.js";
import {
  OutgoingMessage,
  validateHeaderName,
  validateHeaderValue,
} from "../http/client/outgoing.js";
import { ClientRequest } from "../http/client/request.js";
import { METHODS, STATUS_CODES } from "../http/status-codes.js";

/** @param {unknown[]} args */
const request = (...args) => new ClientRequest(...args);

export default {
  METHODS,
  STATUS_CODES,
  Agent,
  ClientRequest,
  IncomingMessage,
  OutgoingMessage,
  validateHeaderName,
  validateHeaderValue,
  get: (/** @type {unknown[]} */ ...args) => request(...args).end(),
  request,
  maxHeaderSize: MAX_HEADER_SIZE,
  get globalAgent() {
    return globalAgents.http;
  },
  set globalAgent(agent) {
    globalAgents.http = agent;
  },
};
