import http from "node:http";
import https from "node:https";
const url = "http://$GRANTED/echo";
const thrown = (action) => {
  try {
    action();
  } catch (e) {
    return `${e.code}: ${e.message}`;
  }
};
const sent = http.get(url, (reply) => reply.resume());
output.r = [
  () => https.get(url),
  () => http.get(url, { path: "/a b" }),
  () => http.get(url, { method: "a b" }),
  () => http.get(url, { agent: 1 }),
  () => http.validateHeaderValue("a", "x\r\nb: c"),
  () => http.validateHeaderValue("a", undefined),
  () => http.validateHeaderName("a:"),
  () => sent.setHeader("a", "b"),
  () => sent.write(1),
].map(thrown);
