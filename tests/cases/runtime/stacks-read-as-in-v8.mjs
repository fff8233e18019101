class Refused extends Error {
  constructor(message) {
    super(message);
    this.name = "Refused";
  }
}
function make() {
  return new Refused("no");
}
function hide(target) {
  Error.captureStackTrace(target, hide);
  return target;
}
function outer() {
  return [hide({ name: "Plain", message: "m" })];
}
const top = (e) =>
  e.stack
    .split("\n")
    .slice(0, 2)
    .map((line) => line.replace(/file:.*\/(s.mjs:\d+):\d+/, "$1"));
output.r = [top(make()), top(outer()[0]), Object.hasOwn(make(), "stack"), Object.keys(make())];
Error.prepareStackTrace = (_, sites) => sites;
output.r.push(new Error().stack[0].getLineNumber());
