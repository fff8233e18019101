import { thrown } from "./try.mjs";
const [a, b] = [new AbortController(), new AbortController()],
  seen = [];
const any = AbortSignal.any([a.signal, b.signal]);
any.onabort = (e) => seen.push(["any", e.isTrusted]);
b.signal.onabort = () => seen.push("replaced");
b.signal.onabort = () => seen.push("b");
b.abort("why");
a.abort();
AbortSignal.timeout(2 ** 30);
output.r = [
  seen,
  any.reason,
  thrown(() => a.signal.throwIfAborted()),
  thrown(() => new AbortSignal()),
  thrown(() => AbortSignal.timeout(-1)),
  thrown(() => AbortSignal.any([1])),
];
