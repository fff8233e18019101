// A small shop backend for checkout.yaml, on loopback: node server.mjs [PORT]
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const PRICES = new Map([
  ["mug", 12.5],
  ["tea", 14.5],
]);
const orders = new Map();
let made = 0;

/** Answers one request with a status and a JSON body. */
async function answer(request) {
  const [, collection, id, action] = request.url.split("/");
  if (collection !== "orders") return [404, { error: "no such route" }];
  if (!id && request.method === "GET") return [200, [...orders.values()]];
  if (!id && request.method === "POST") {
    const { items } = await json(request);
    const total = items.reduce((sum, { sku, qty }) => sum + PRICES.get(sku) * qty, 0);
    if (!(total > 0)) return [422, { error: `an order needs some of: ${[...PRICES.keys()].join(", ")}` }];
    const order = { id: `ord_${++made}`, items, total, paid: false };
    orders.set(order.id, order);
    return [201, order];
  }

  const order = orders.get(id);
  if (!order) return [404, { error: "no such order" }];
  if (request.method === "POST" && action === "payment") order.paid = true;
  if (request.method === "DELETE") orders.delete(id);
  return [200, order];
}

const server = createServer(async (request, response) => {
  const [status, body] = await answer(request).catch((error) => [400, { error: error.message }]);
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
});
server.listen(Number(process.argv[2] ?? 3000), "127.0.0.1", () => {
  console.log(`The shop is open. Run the flow with SHOP_HOST=127.0.0.1:${server.address().port}`);
});
