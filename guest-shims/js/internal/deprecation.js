// Node's warnings about its own deprecated APIs.

const warned = new Set();

/** Each code is reported once. @param {string} code @param {string} message */
export function warnOfDeprecation(code, message) {
  if (warned.has(code)) return;
  warned.add(code);
  process.emitWarning(message, "DeprecationWarning", code);
}
