import { EventEmitter, on, once } from "node:events";
const bus = new EventEmitter({ captureRejections: true });
bus.on("a", async (n) => {
  if (n === 2) throw new Error("rejected");
});
setTimeout(() => {
  bus.emit("a", 1);
  bus.emit("a", 2, 3);
});
try {
  for await (const args of on(bus, "a")) console.log(args);
} catch (error) {
  console.log(error.message, bus.eventNames());
}
const control = new AbortController();
const waiting = once(bus, "b", { signal: control.signal });
control.abort("why");
await waiting.catch((error) => console.log(error.name, error.code, error.cause, bus.listenerCount("b")));
