import fs from "node:fs";

const customers = JSON.parse(fs.readFileSync("customers.json", "utf8"));
const changes = customers
  .map(({ id, email }) => ({ id, from: email, to: email.trim().toLowerCase() }))
  .filter(({ from, to }) => from !== to);

fs.mkdirSync("out", { recursive: true });
fs.writeFileSync("out/plan.json", JSON.stringify(changes, null, 2));
output.planned = changes.length;
