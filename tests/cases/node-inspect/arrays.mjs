console.log([, 1, , , 2, ,], new Array(200), Object.assign([1], { a: 1 }), /(?<n>a)/.exec("ba"));
console.log(Array.from({ length: 130 }, (_, i) => i * 37));
console.log(Array.from({ length: 12 }, (_, i) => `漢字${i}`));
console.log(
  (function () {
    return arguments;
  })(1, 2),
  class List extends Array {}.of(1),
);
