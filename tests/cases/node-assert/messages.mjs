import fails from "./fails.mjs";
import assert from "node:assert";
const count = Array.from({ length: 20 }, (_, i) => i);
fails(
  () => assert.strictEqual(1, 2),
  () => assert.strictEqual("hello world", "hello wurld"),
  () => assert.strictEqual({}, {}),
  () => assert.strictEqual(1, 2, "mine"),
  () => assert.deepStrictEqual({ a: [1], b: 2 }, { a: ["1"], b: 2, c: 3 }),
  () => assert.deepStrictEqual(count, count.with(9, "x")),
  () => assert.notStrictEqual(1, 1),
  () => assert.equal(1, 2),
  () => assert.deepEqual([1], [2]),
  () => assert.match("a", /b/),
  () => assert.ifError(0),
  () => assert.fail(),
  () => assert(0, new RangeError("mine")),
);
