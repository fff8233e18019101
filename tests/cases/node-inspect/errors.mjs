import { inspect } from "node:util";
const withoutFrames = (value) => inspect(value).replace(/\n +(?:at|\.\.\.) .*?( \{|,)?$/gm, "$1");
class HttpError extends Error {}
class Named extends Error {
  constructor() {
    super("m");
    this.name = "Custom";
    this.status = 404;
  }
}
for (const error of [
  new HttpError("m"),
  new Named(),
  new Error("outer", { cause: new TypeError("inner") }),
  new AggregateError([1], "m"),
]) {
  console.log(withoutFrames(error));
}
try {
  Buffer.alloc("x");
} catch (error) {
  console.log(withoutFrames(error), String(error));
}
console.log({ bare: Object.assign(new Error("m"), { stack: "" }) });
