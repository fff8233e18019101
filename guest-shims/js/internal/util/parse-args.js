// `util.parseArgs`, over the Node project's polyfill, which lacks `allowNegative` and throws plain
// errors.

import polyfill from "@pkgjs/parseargs";
import { coded, validateBoolean } from "../errors.js";

/** @param {any} config @returns {any} */
function parse(config) {
  try {
    return polyfill.parseArgs(config);
  } catch (error) {
    throw error.code ? coded(TypeError, error.code, error.message) : error;
  }
}

/** @param {any} [config] */
export function parseArgs(config = {}) {
  validateBoolean(config.allowNegative ?? false, "allowNegative");
  if (!config.allowNegative) return parse(config);

  const options = config.options ?? {};
  const flags = Object.keys(options).filter((name) => options[name].type === "boolean");
  const negations = Object.fromEntries(flags.map((name) => [`no-${name}`, { type: "boolean" }]));
  const { positionals, tokens } = parse({
    ...config,
    options: { ...negations, ...options },
    tokens: true,
  });
  const values = Object.create(null);
  for (const token of tokens) {
    if (token.kind !== "option" || token.name === "__proto__") continue;
    const negated = token.name.startsWith("no-") && token.value === undefined;
    if (negated) token.name = token.name.slice("no-".length);
    const value = token.value ?? !negated;
    values[token.name] = options[token.name]?.multiple
      ? [...(values[token.name] ?? []), value]
      : value;
  }
  for (const [name, option] of Object.entries(options))
    if (option.default !== undefined) values[name] ??= option.default;
  return config.tokens ? { values, positionals, tokens } : { values, positionals };
}
