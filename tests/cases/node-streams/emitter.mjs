import fails from "./fails.mjs";
import { EventEmitter } from "node:events";
import { inherits } from "node:util";
function Old() {
  EventEmitter.call(this);
}
inherits(Old, EventEmitter);
const bus = new Old();
bus.on("removeListener", (name, listener) => console.log("removed", name, listener.name));
bus
  .once("a", function second(n) {
    console.log("second", n);
  })
  .prependListener("a", function first() {
    console.log("first", this === bus);
  });
console.log(bus.emit("a", 1), bus.listenerCount("a"), bus.removeAllListeners("a").emit("a"), bus);
fails(
  () => bus.emit("error", "text"),
  () => bus.on("a", 1),
  () => bus.setMaxListeners(-1),
);
