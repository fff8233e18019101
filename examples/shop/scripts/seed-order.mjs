import { shop } from "./shop.mjs";

output.order = await shop("POST", "/orders", { items: input.items });
console.log("seeded", output.order.id);
