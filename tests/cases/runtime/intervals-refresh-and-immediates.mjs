output.r = [];
await new Promise((done) => {
  let n = 0;
  const t = setInterval(
    (step) => {
      if ((n += step) === 6) {
        clearInterval(t);
        done();
      }
    },
    1,
    2,
  );
});
await new Promise((done) => {
  let n = 0;
  setTimeout(function () {
    output.r.push(++n);
    n < 2 ? this.refresh() : done();
  }, 1);
});
clearImmediate(setImmediate(() => output.r.push("cleared")));
setImmediate(() => {
  output.r.push("a");
  setImmediate(() => output.r.push("c"));
  Promise.resolve().then(() => output.r.push("a2"));
});
setImmediate(() => output.r.push("b"));
output.r.push(
  setTimeout(() => output.r.push("never"), 1e6)
    .unref()
    .hasRef(),
);
