import * as namespace from "./m.mjs";
const rejected = Promise.reject(3);
rejected.catch(() => {});
const partlyRead = new Set([1, 2]).values();
partlyRead.next();
console.log(Promise.resolve({ a: 1 }), rejected, new Promise(() => {}), partlyRead, new Map([[1, 2]]).entries());
console.log(
  new Proxy(
    { a: 1 },
    {
      get() {
        throw new Error("a trap ran");
      },
    },
  ),
  namespace,
  new WeakMap(),
  (function* () {})(),
);
console.log(Object.create(Map.prototype), { [Symbol.toStringTag]: "Date" });
