import { thrown } from "./try.mjs";
const buffer = new ArrayBuffer(4),
  moved = new ArrayBuffer(2),
  error = Object.assign(new RangeError("m", { cause: [1] }), { extra: 1 });
const copy = structuredClone(
  {
    views: [new Uint8Array(buffer, 1, 2), new DataView(buffer)],
    bytes: Buffer.from([1]),
    error,
    holes: Object.assign([1, , 3], { x: 1 }),
    re: /a/gi,
    boxed: Object(1n),
    set: new Set([new Date(1)]),
    own: new (class {
      a = 1;
      get b() {
        return 2;
      }
    })(),
    get got() {
      return 3;
    },
    [Symbol()]: 1,
    moved,
    blob: new Blob(["b"]),
    ...JSON.parse('{"__proto__":1}'),
  },
  { transfer: [moved] },
);
const { views, bytes, error: e, blob, ...rest } = copy;
console.log(rest);
output.r = [
  views[0].buffer === views[1].buffer,
  views[0].byteOffset,
  bytes.constructor.name,
  [e.name, e.message, e.cause, "extra" in e, e.stack === error.stack],
  moved.byteLength,
  await blob.text(),
  ...[Symbol("s"), new WeakMap(), Promise.resolve(), new Proxy({}, {}), new ReadableStream()].map((value) =>
    thrown(() => structuredClone({ value })),
  ),
  thrown(() => structuredClone(() => 1)),
  thrown(() => structuredClone(1, { transfer: [{}] })),
];
