import { dump, load } from "js-yaml";

const orders = Array.from({ length: 1000 }, (_, id) => ({
  id,
  note: `order: ${id}`,
  lines: [{ sku: "a-1", qty: id % 7 }],
}));
output.last = load(dump({ orders })).orders.at(-1);
