import { shop } from "./shop.mjs";

await shop("DELETE", `/orders/${input.id}`);
console.log("dropped", input.id);
