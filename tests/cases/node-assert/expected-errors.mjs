import fails from "./fails.mjs";
import assert from "node:assert/strict";
const boom = () => {
  throw Object.assign(new TypeError("boom"), { code: "X" });
};
for (const expected of [TypeError, /boom/, { code: "X", message: /^b/ }, (error) => error.code === "X"])
  assert.throws(boom, expected);
fails(
  () => assert.throws(() => {}, TypeError),
  () => assert.throws(boom, RangeError),
  () => assert.throws(boom, { code: "Y", message: /^b/ }),
  () => assert.throws(boom, () => 1),
  () => assert.throws(boom, "boom"),
  () => assert.doesNotThrow(boom),
);
await assert.rejects(async () => boom(), TypeError);
await assert.rejects(Promise.resolve()).catch((error) => console.log(error.message, error.operator));
