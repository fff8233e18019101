import { Agent } from "node:https";
import { record, trace } from "./probe.mjs";

const get = (host) =>
  fetch(`https://${host}/echo`).then(
    (reply) => reply.json(),
    (error) => [error.message, error.cause.code],
  );
const selfSigned = `https://${input.SELF_SIGNED}/text?is=hi`;

await record({
  trusted: () => get(input.SECURE),
  misnamed: () => get(input.MISNAMED),
  selfSigned: () => get(input.SELF_SIGNED),
  notTls: () => get(input.MAIN),
  client: () => trace(`https://${input.SECURE}/echo`),
  untrusted: () => trace(selfSigned),
  ownAuthority: () => trace(selfSigned, { ca: input.certificate }),
  ownAuthorityAlone: () => trace(`https://${input.SECURE}/`, { ca: input.certificate }),
  unverified: () => trace(selfSigned, { agent: new Agent({ rejectUnauthorized: false }) }),
  // The connections that those options made must not serve a request without them.
  untrustedStill: () => trace(selfSigned),
});
