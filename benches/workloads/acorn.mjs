import { parse } from "acorn";

const unit = (n) =>
  `export async function f${n}({ a, b = ${n} }, ...rest) { for (const x of rest) if (x?.y > b) return \`\${a}\`; }\n`;
const source = Array.from({ length: 1500 }, (_, n) => unit(n)).join("");
output.statements = parse(source, { ecmaVersion: "latest", sourceType: "module" }).body.length;
