import { request } from "./shop.mjs";

const reply = await request("GET", `/orders/${input.id}`);
output.found = { status: reply.status, order: await reply.json() };
