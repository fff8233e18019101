const fibonacci = (n) => (n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2));

let hash = 0;
for (let n = 0; n < 3_000_000; n++) hash = (Math.imul(hash, 31) + n) | 0;
output.answer = [fibonacci(29), hash];
