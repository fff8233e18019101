import fs from "node:fs";

const read = (path) => JSON.parse(fs.readFileSync(path, "utf8"));
const customers = read("customers.json");

output.applied = 0;
for (const { id, from, to } of read("out/plan.json")) {
  const customer = customers.find((candidate) => candidate.id === id);
  if (customer?.email !== from)
    throw new Error(`customer ${id} has changed since the plan was drafted`);
  customer.email = to;
  output.applied += 1;
}
fs.writeFileSync("out/customers.json", JSON.stringify(customers, null, 2));
