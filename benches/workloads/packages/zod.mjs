import { z } from "zod";

output.order = z
  .object({ id: z.string(), qty: z.number().int().positive() })
  .parse({ id: "a", qty: 1 });
