import { Console } from "node:console";
import { PassThrough } from "node:stream";
const [stdout, stderr] = [new PassThrough(), new PassThrough()];
class Loud extends Console {
  log(...args) {
    super.log("!", ...args);
  }
}
const { log, assert, time, timeEnd } = new Loud({ stdout, stderr, inspectOptions: { depth: 0 } });
log({ a: {}, b: [1] });
assert(false, "no %s", "good");
time("t");
timeEnd("t");
console.log(
  JSON.stringify([String(stdout.read()).replace(/[\d.]+m?s/, "N"), String(stderr.read())]),
  console instanceof Console,
);
