import { inspect } from "node:util";
const value = {
  z: [1234567, "abcdef", 3],
  get y() {
    return { x: new Map([[1, { deep: true }]]) };
  },
};
for (const options of [
  { compact: false },
  { compact: true, breakLength: 20 },
  { depth: 0 },
  { sorted: true, getters: true },
  { maxArrayLength: 2, maxStringLength: 3, numericSeparator: true },
  { showHidden: true },
])
  console.log(inspect(value, options));
console.log(JSON.stringify(inspect([1, "a", null], { colors: true })), inspect(new Proxy({}, {}), { showProxy: true }));
