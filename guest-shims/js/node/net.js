// `node:net`: only the tests on addresses, which HTTP clients use. The loader stubs the sockets.

const BYTE = /^(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)$/;

/** @param {unknown} input */
function isIPv4(input) {
  const bytes = `${input}`.split(".");
  return bytes.length === 4 && bytes.every((byte) => BYTE.test(byte));
}

/** @param {unknown} input */
function isIPv6(input) {
  const address = `${input}`.replace(/%[\da-z.:-]+$/i, "");
  // An IPv4 address at the end stands for two groups.
  const halves = address.replace(/(?<=:)[\d.]+$/, (end) => (isIPv4(end) ? "0:0" : end)).split("::");
  const groups = halves.flatMap((half) => (half === "" ? [] : half.split(":")));
  const complete = halves.length === 1 ? groups.length === 8 : halves.length === 2 && groups.length < 8;
  return complete && groups.every((group) => /^[\da-f]{1,4}$/i.test(group));
}

/** @param {unknown} input */
const isIP = (input) => (isIPv4(input) ? 4 : isIPv6(input) ? 6 : 0);

export default { isIP, isIPv4, isIPv6 };
