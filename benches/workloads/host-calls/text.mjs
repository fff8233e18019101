// Locales, URLs and encodings.

import { ascii, bytes, call, distinct, dots, expanding, marks, zalgo } from "./values.mjs";

const longTag = (n) => `en${"-abcde".repeat(n / 6)}`;
const differInCase = (make) => (n) => ["en", `a${make(n)}`, `A${make(n)}`];

export default {
  "intl.changeCase": {
    marks: (n) => ["el", true, `α${"\u0301".repeat(n)}`],
    zalgo: (n) => ["el", true, zalgo(n)],
    expansions: (n) => ["tr", true, "ΐ".repeat(n)],
    sigmas: (n) => ["el", false, `αΣ${"'".repeat(n)}`],
    "most marks": () => ["el", true, `α${"\u0301".repeat(2000)}`],
  },
  "intl.collatorDefaults": { tag: (n) => [longTag(n)] },
  "intl.compare": {
    ascii: differInCase(ascii),
    marks: differInCase(marks),
    zalgo: differInCase(zalgo),
    expansions: differInCase(expanding),
    digits: (n) => ["en-u-kn-true", `${"1".repeat(n)}2`, `${"1".repeat(n)}3`],
    contractions: (n) => ["cs", `${"c".repeat(n)}h`, `${"c".repeat(n)}z`],
    "most marks": () => differInCase((n) => "\u0f73".repeat(n))(2000),
    "most text": () => differInCase(ascii)(1_999_000),
  },
  "intl.data": {
    tag: (n) => [longTag(n), "calendar", ""],
    detail: (n) => ["en", "unit", ascii(n)],
  },
  "intl.defaultLocale": { none: () => [] },
  "intl.listTemplate": { last: (n) => ["es", "conjunction", "long", 255, marks(n)] },
  "intl.plural": { digits: (n) => ["ar", false, "9".repeat(n / 100), 0] },
  "intl.pluralCategories": { tag: (n) => [longTag(n), false] },
  "intl.round": { digits: (n) => [`0.${"9".repeat(n / 101)}`, 0, -2, 25, "halfEven"] },
  "intl.segment": {
    marks: (n) => ["grapheme", marks(n)],
    flags: (n) => ["grapheme", "🇵".repeat(n)],
    thai: (n) => ["word", "ก".repeat(n)],
    quotes: (n) => ["word", `a'${"\u0301".repeat(n)}`],
    stops: (n) => ["sentence", "a. 1".repeat(n / 4)],
    spaces: (n) => ["sentence", `a.${" ".repeat(n)}1`],
  },
  "intl.transformLocale": { tag: (n) => [longTag(n), "canonicalize"] },
  "intl.zone": { name: (n) => [ascii(n)] },
  "intl.zoneName": {
    name: (n) => ["en", "long", ascii(n), n],
    far: (n) => ["en", "long", "Europe/Warsaw", n * 1e9],
  },
  "intl.zoneOffset": { far: (n) => ["Europe/Warsaw", n * 1e9] },
  "text.decode": {
    invalid: (n) => [call("text.open", "gb18030", false, false), bytes(n), true],
    wide: (n) => [call("text.open", "utf-16le", false, false), bytes(n), true],
  },
  "text.name": { blanks: (n) => [`${" ".repeat(n)}latin1`] },
  "text.open": { label: (n) => [ascii(n), false, false] },
  "url.domain": {
    distinct: (n) => [distinct(n), false],
    "longest name": () => [distinct(5400), true],
    "most marks": () => [`a${"\u0301\u0316".repeat(4000)}`, false],
  },
  "url.parse": {
    dots: (n) => [`http://h/${dots(n)}`, null],
    "file dots": (n) => [`file:///${dots(n)}`, null],
    "file base": (n) => [dots(n), "file:///"],
    "longest file": () => [`file:///${dots(65000)}`, null],
    expansions: (n) => [`http://h/${expanding(n)}`, null],
    users: (n) => [`http://${"a:@".repeat(n / 3)}h/`, null],
    punycode: (n) => [`http://xn--${ascii(n)}/`, null],
    labels: (n) => [`http://${"xn--nxa.".repeat(n / 8)}h/`, null],
    blobs: (n) => [`${"blob:".repeat(n / 5)}http://h/`, null],
  },
  "url.set": {
    dots: (n) => ["http://h/", "pathname", dots(n)],
    "file dots": (n) => ["file:///", "pathname", dots(n)],
    host: (n) => ["http://h/", "host", distinct(n)],
  },
};
