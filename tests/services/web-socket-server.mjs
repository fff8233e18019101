// Echoes each message over TLS, with compression. `bye` makes it close, and /refuse is not
// upgraded.

import { readFileSync } from "node:fs";
import https from "node:https";
import { WebSocketServer } from "ws";

const server = https.createServer({
  key: readFileSync("key.pem"),
  cert: readFileSync("signed.pem"),
});
const verifyClient = ({ req }, done) => done(req.url !== "/refuse", 403);
new WebSocketServer({ server, verifyClient, perMessageDeflate: true }).on(
  "connection",
  (socket, request) => {
    socket.send(`hello ${request.headers["x-user"]}`);
    socket.on("message", (data, binary) => {
      if (!binary && `${data}` === "bye") socket.close(4001, "żegnaj");
      else socket.send(data, { binary });
    });
  },
);
server.listen(Number(process.env.WS_PORT), "127.0.0.1", () => console.log("ready"));
