import { shop } from "./shop.mjs";

output.order = await shop("POST", `/orders/${input.id}/payment`);
