console.log(["a'b", "a'\"b", "a'\"`b", "\0\x1b\x7f\ud800\\\n", -0, 1e21, -5n, Symbol("a"), null, undefined]);
console.log({ text: `${"x".repeat(70)}\n${"y".repeat(30)}`, "a-b": 1, 1: 2, [Symbol("s")]: 3 });
