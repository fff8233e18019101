// A small shop backend for the flows beside it, on loopback: node server.mjs [PORT]
import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const PASSWORD = "open-sesame";
const PRICES = new Map([
  ["mug", 12.5],
  ["tea", 14.5],
]);
const sessions = new Map();
const orders = new Map();
let made = 0;

/** Answers one request with a status and a JSON body. */
async function answer(request) {
  const { pathname, searchParams } = new URL(request.url, "http://shop");
  const [, collection, id, action] = pathname.split("/");
  if (collection === "stats") return [200, { orders: orders.size }];
  if (collection === "quote")
    return [200, { total: PRICES.get(searchParams.get("sku")) * searchParams.get("qty") }];
  if (collection === "sessions") return logIn(await json(request));
  if (collection !== "orders") return [404, { error: "no such route" }];

  const user = sessions.get(request.headers.authorization?.replace("Bearer ", ""));
  if (!user) return [401, { error: "log in first" }];
  if (!id) return place(user, await json(request));
  const order = orders.get(id);
  if (!order) return [404, { error: "no such order" }];
  if (order.user !== user) return [403, { error: "that order is not yours" }];

  const seen = { ...order };
  if (request.method === "POST" && action === "payment") order.status = seen.status = "paid";
  // The warehouse takes its time: a paid order is seen as such once before it ships.
  if (request.method === "GET" && order.status === "paid") order.status = "shipped";
  if (request.method === "DELETE") orders.delete(id);
  return [200, seen];
}

function logIn({ user, password }) {
  if (password !== PASSWORD) return [401, { error: "wrong password" }];
  const token = randomUUID();
  sessions.set(token, user);
  return [201, { token }];
}

function place(user, { items }) {
  const total = items.reduce((sum, { sku, qty }) => sum + PRICES.get(sku) * qty, 0);
  if (!(total > 0))
    return [422, { error: `an order needs some of: ${[...PRICES.keys()].join(", ")}` }];
  const order = { id: `ord_${++made}`, user, items, total, status: "placed" };
  orders.set(order.id, order);
  return [201, order];
}

const server = createServer(async (request, response) => {
  const [status, body] = await answer(request).catch((error) => [400, { error: error.message }]);
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
});
server.listen(Number(process.argv[2] ?? 3000), "127.0.0.1", () => {
  console.log(`The shop is open. Run the flows with SHOP_HOST=127.0.0.1:${server.address().port}`);
});
