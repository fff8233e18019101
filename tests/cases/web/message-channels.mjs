const { port1, port2 } = new MessageChannel(),
  inner = new MessageChannel(),
  sent = { n: 1 };
output.seen = [];
port1.postMessage(sent);
sent.n = 2;
port1.postMessage({ port: inner.port1 }, [inner.port1]);
port2.onmessage = ({ data, ports }) => {
  output.seen.push(data.n ?? ports.length);
  data.port?.postMessage("back");
};
output.seen.push(await new Promise((resolve) => inner.port2.once("message", resolve)));
await new Promise((resolve) => {
  port2.on("close", resolve);
  port1.close();
});
const [a, b] = [new BroadcastChannel("c"), new BroadcastChannel("c")];
b.onmessage = ({ data }) => {
  output.seen.push(data);
  a.close();
  b.close();
};
a.postMessage("to all");
