// `navigator`, which describes the sandbox as `process` and `os` do.

import { process } from "../core/process.js";
import { unsupportedObject } from "../core/unsupported.js";
import { illegalConstructor } from "../internal/errors.js";
import { chooseLocale } from "../intl/service.js";
import { internal } from "./idl.js";

const LOCKS = unsupportedObject("navigator.locks");

export class Navigator {
  /** @type {readonly string[] | undefined} */
  #languages;

  /** @param {symbol} [key] */
  constructor(key = undefined) {
    if (key !== internal) throw illegalConstructor();
  }

  get hardwareConcurrency() {
    return 1;
  }

  /** Packages look for it before they use it. */
  get locks() {
    return LOCKS;
  }

  get language() {
    return chooseLocale([]).asked;
  }

  get languages() {
    this.#languages ??= Object.freeze([this.language]);
    return this.#languages;
  }

  get userAgent() {
    return `Node.js/${Number.parseInt(process.versions.node, 10)}`;
  }

  get platform() {
    if (process.platform === "darwin") return "MacIntel";
    return `Linux ${process.arch === "x64" ? "x86_64" : process.arch}`;
  }
}

for (const name of Object.getOwnPropertyNames(Navigator.prototype)) {
  if (name !== "constructor")
    Object.defineProperty(Navigator.prototype, name, { enumerable: true });
}

export const navigator = new Navigator(internal);
