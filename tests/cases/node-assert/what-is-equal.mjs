import assert from "node:assert";
import { isDeepStrictEqual } from "node:util";
const loop = () => {
  const o = {};
  o.o = o;
  return o;
};
const pairs = {
  zeros: [0, -0],
  nan: [NaN, NaN],
  coerced: [[1], ["1"]],
  hole: [[,], [undefined]],
  prototype: [{}, Object.create(null)],
  symbol: [{ [Symbol()]: 1 }, {}],
  sets: [new Set([{ a: 1 }, { a: 2 }]), new Set([{ a: 2 }, { a: 1 }])],
  looseSets: [new Set([1]), new Set(["1"])],
  maps: [
    new Map([
      [{}, 1],
      [{}, 2],
    ]),
    new Map([
      [{}, 2],
      [{}, 2],
    ]),
  ],
  causes: [new Error("a", { cause: 1 }), new Error("a", { cause: 2 })],
  bytes: [Buffer.of(1), Uint8Array.of(1)],
  floats: [Float64Array.of(0), Float64Array.of(-0)],
  dates: [new Date(0), new Date(1)],
  urls: [new URL("a:b"), new URL("a:c")],
  boxes: [Object(1), Object(2)],
  cycles: [loop(), loop()],
};
for (const [name, [a, b]] of Object.entries(pairs)) {
  let loosely = true;
  try {
    assert.deepEqual(a, b);
  } catch {
    loosely = false;
  }
  console.log(name, isDeepStrictEqual(a, b), loosely);
}
