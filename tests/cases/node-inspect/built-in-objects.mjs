console.log(new Date(NaN), Object.assign(new Date(0), { a: 1 }), new String("ab"), new Number(-0), Object(1n));
console.log(new ArrayBuffer(3), new DataView(new ArrayBuffer(2), 1), new Float64Array([1.5, -0]), Buffer.alloc(52));
console.log(new URL("http://u:p@a.test:1/x?y=1#z"), new TextDecoder(), new URLSearchParams("a=1&b=2"));
