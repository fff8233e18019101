// Where QuickJS's own globals differ from V8's.

import { call } from "../core/host.js";

Reflect.deleteProperty(globalThis, "InternalError");

// V8 ends a local time with the zone's name.
for (const name of /** @type {const} */ (["toString", "toTimeString"])) {
  const plain = Date.prototype[name];
  const { getTime } = Date.prototype;
  const value = {
    /** @this {Date} */
    [name]() {
      const time = getTime.call(this);
      return Number.isNaN(time) ? plain.call(this) : `${plain.call(this)} (${call("process.zoneName", time)})`;
    },
  }[name];
  Object.defineProperty(Date.prototype, name, { value });
}

/** @returns {object} the prototype of what `Error.prepareStackTrace` is given */
function callSitePrototype() {
  const before = Error.prepareStackTrace;
  Error.prepareStackTrace = (_, sites) => sites;
  const [site] = /** @type {any} */ (new Error().stack);
  Error.prepareStackTrace = before;
  return Object.getPrototypeOf(site);
}

// What V8 answers for a frame of strict code that is not eval, async or a method.
Object.assign(callSitePrototype(), {
  getThis: () => undefined,
  getTypeName: () => null,
  getMethodName: () => null,
  getEvalOrigin: () => undefined,
  getPromiseIndex: () => null,
  isToplevel: () => true,
  isEval: () => false,
  isAsync: () => false,
  isPromiseAll: () => false,
  /** @this {NodeJS.CallSite} */
  getScriptNameOrSourceURL() {
    return this.getFileName();
  },
  /** @this {NodeJS.CallSite} */
  toString() {
    const place = this.isNative() ? "<anonymous>" : `${this.getFileName()}:${this.getLineNumber()}:${this.getColumnNumber()}`;
    return this.getFunctionName() ? `${this.getFunctionName()} (${place})` : place;
  },
});
