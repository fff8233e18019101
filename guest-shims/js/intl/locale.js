// Intl.Locale.

import { call } from "../core/host.js";
import {
  Options,
  baseNameOf,
  canonicalTag,
  keywordsOf,
  localeTags,
  withKeywords,
  withoutUndefined,
} from "./service.js";

const SUBTAGS = /^(\w+)(?:-([A-Z][a-z]{3}))?(?:-([A-Z]{2}|\d{3})\b)?(.*)$/;
const SHAPES = { language: /^[a-z]{2,3}$/i, script: /^[a-z]{4}$/i, region: /^([a-z]{2}|\d{3})$/i };
const KEYS = {
  calendar: "ca",
  caseFirst: "kf",
  collation: "co",
  hourCycle: "hc",
  numberingSystem: "nu",
};

/** @param {object} locale */
function tagOf(locale) {
  const tag = localeTags.get(locale);
  if (!tag) throw new TypeError("Method of Intl.Locale.prototype called on incompatible receiver");
  return tag;
}

/** Language, script, region and the rest. @param {string} tag @returns {(string | undefined)[]} */
const subtagsOf = (tag) => SUBTAGS.exec(tag)?.slice(1) ?? [];

/** @param {string} tag canonical @param {Options} options */
function withOptions(tag, options) {
  const own = subtagsOf(baseNameOf(tag));
  const subtags = Object.entries(SHAPES).map(([name, shape], index) => {
    const value = options.string(name);
    if (value !== undefined && !shape.test(value))
      throw new RangeError("Incorrect locale information provided");
    return value ?? own[index];
  });
  const keywords = withoutUndefined({
    ca: options.keyword("calendar"),
    co: options.keyword("collation"),
    hc: options.oneOf("hourCycle", ["h11", "h12", "h23", "h24"]),
    kf: options.oneOf("caseFirst", ["upper", "lower", "false"]),
    kn: options.boolean("numeric")?.toString(),
    nu: options.keyword("numberingSystem"),
  });
  const [extensions, privateUse = ""] = tag
    .slice(baseNameOf(tag).length)
    .split(/(?=-x-)/)
    .concat("");
  const [others, last] = extensions.startsWith("-x-")
    ? ["", extensions]
    : [extensions.replace(/-u(-\w{2,})+/, ""), privateUse];
  const base = subtags.filter(Boolean).join("-") + own[3] + others;
  return canonicalTag(withKeywords(base, { ...keywordsOf(tag), ...keywords }) + last);
}

export class Locale {
  /** @param {any} tag @param {unknown} [options] */
  constructor(tag, options = undefined) {
    const problem = "First argument to Intl.Locale constructor can't be empty or missing";
    if (typeof tag !== "string" && Object(tag) !== tag) throw new TypeError(problem);
    if (tag === "") throw new RangeError(problem);
    const canonical = localeTags.get(tag) ?? canonicalTag(`${tag}`);
    localeTags.set(
      this,
      options === undefined
        ? canonical
        : withOptions(canonical, new Options(options, "Intl.Locale")),
    );
  }

  toString() {
    return tagOf(this);
  }

  maximize() {
    return new Locale(call("intl.transformLocale", tagOf(this), "maximize"));
  }

  minimize() {
    return new Locale(call("intl.transformLocale", tagOf(this), "minimize"));
  }

  get baseName() {
    return baseNameOf(tagOf(this));
  }

  get numeric() {
    return keywordsOf(tagOf(this)).kn === "";
  }
}

/** @param {string} name @param {(tag: string) => unknown} read */
function defineGetter(name, read) {
  Object.defineProperty(Locale.prototype, name, {
    get() {
      return read(tagOf(this));
    },
    configurable: true,
  });
}

for (const [index, name] of Object.keys(SHAPES).entries())
  defineGetter(name, (tag) => subtagsOf(tag)[index]);
for (const [name, key] of Object.entries(KEYS)) defineGetter(name, (tag) => keywordsOf(tag)[key]);
Object.defineProperty(Locale.prototype, Symbol.toStringTag, {
  value: "Intl.Locale",
  configurable: true,
});
