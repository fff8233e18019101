import fails from "./fails.mjs";
import assert, { ok } from "node:assert";
fails(
  () => assert(Math.max(1, 2) > 3),
  () => ok(/\)/.test("(")),
  () => [0].forEach((n) => assert.strict(n)),
  () => {
    // biome-ignore format: only the first line is quoted
    assert.ok([1, 2].some((n) =>
      n > ")".length + 1));
  },
);
