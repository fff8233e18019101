import http from "node:http";
import { inherits } from "node:util";
function Counting() {
  http.Agent.call(this);
  this.made = 0;
}
inherits(Counting, http.Agent);
Counting.prototype.createConnection = function (...args) {
  this.made++;
  return http.Agent.prototype.createConnection.apply(this, args);
};
const agent = new Counting();
const reply = await new Promise((resolve) => http.get("http://$GRANTED/status/201", { agent }, resolve));
output.r = [reply.statusCode, reply.socket.remoteAddress, agent.made];
reply.resume();
