import { once } from "node:events";
import http from "node:http";
import https from "node:https";
const code = (action) => (async () => once(action(), "response"))().catch((e) => e.code);
output.r = [
  ...new Set(
    await Promise.all(
      [
        () => http.createServer(),
        () => http.get("http://$GRANTED/", { localAddress: "127.0.0.1" }),
        () => http.get("http://$GRANTED/", { lookup() {} }),
        () => http.get("http://$GRANTED/", { socketPath: "none.sock" }),
        () => http.get("http://$GRANTED/", { method: "CONNECT", path: "$OTHER" }),
        () => https.get("https://$GRANTED/", { pfx: "a" }),
        () => https.get("https://$GRANTED/", { agent: new https.Agent({ ciphers: "AES128-SHA" }) }),
      ].map(code),
    ),
  ),
];
