// Where QuickJS's own globals differ from V8's.

import { defineGlobals } from "../core/define.js";
import { call } from "../core/host.js";
import { native } from "../core/native.js";
import { keptAlive } from "../core/ticks.js";

Reflect.deleteProperty(globalThis, "InternalError");

// The engine counts references, so it would let go of a weak reference's target at once.
const { deref } = WeakRef.prototype;
const PatientWeakRef = new Proxy(WeakRef, {
  construct(original, args, subclass) {
    keptAlive.add(args[0]);
    return Reflect.construct(original, args, subclass);
  },
});
defineGlobals({ WeakRef: PatientWeakRef });
Object.assign(WeakRef.prototype, {
  constructor: PatientWeakRef,
  deref() {
    const target = deref.call(this);
    keptAlive.add(target);
    return target;
  },
});

/** @type {(group: number) => (match: [string, ...number[]]) => string} */
const groupAt =
  (group) =>
  ([subject, ...bounds]) =>
    bounds[2 * group] < 0 ? "" : subject.slice(bounds[2 * group], bounds[2 * group + 1]);

/** @type {[string[], (match: [string, ...number[]]) => string][]} */
const ofLatestMatch = [
  [["input", "$_"], (match) => match[0]],
  [["lastMatch", "$&"], groupAt(0)],
  [["lastParen", "$+"], groupAt(10)],
  [["leftContext", "$`"], (match) => match[0].slice(0, match[1])],
  [["rightContext", "$'"], (match) => match[0].slice(match[2])],
];
for (let group = 1; group <= 9; group++) ofLatestMatch.push([[`$${group}`], groupAt(group)]);
for (const [names, read] of ofLatestMatch) {
  const get = () => read(native.latestMatch());
  for (const name of names)
    Object.defineProperty(RegExp, name, { get, set() {}, configurable: true });
}

// V8 ends a local time with the zone's name.
for (const name of /** @type {const} */ (["toString", "toTimeString"])) {
  const plain = Date.prototype[name];
  const { getTime } = Date.prototype;
  const value = {
    /** @this {Date} */
    [name]() {
      const time = getTime.call(this);
      return Number.isNaN(time)
        ? plain.call(this)
        : `${plain.call(this)} (${call("process.zoneName", time)})`;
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
    const place = this.isNative()
      ? "<anonymous>"
      : `${this.getFileName()}:${this.getLineNumber()}:${this.getColumnNumber()}`;
    return this.getFunctionName() ? `${this.getFunctionName()} (${place})` : place;
  },
});
