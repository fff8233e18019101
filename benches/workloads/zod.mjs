import { z } from "zod";

const Order = z.object({
  id: z.string(),
  qty: z.number().int().positive(),
  tags: z.array(z.string()),
});
output.order = Order.parse({ id: "o1", qty: 2, tags: ["new"] });
