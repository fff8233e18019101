// Prints as many free ports of loopback as its argument says.

import { once } from "node:events";
import net from "node:net";

const servers = Array.from({ length: Number(process.argv[2]) }, () =>
  net.createServer().listen(0, "127.0.0.1"),
);
await Promise.all(servers.map((server) => once(server, "listening")));
console.log(servers.map((server) => server.address().port).join(" "));
for (const server of servers) server.close();
