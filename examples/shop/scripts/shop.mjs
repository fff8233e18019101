/** Calls the shop, and throws unless it answers with success. */
export async function shop(method, path, body) {
  const reply = await fetch(new URL(path, process.env.SHOP_URL), {
    method,
    headers: { "content-type": "application/json" },
    body: JSON.stringify(body),
  });
  if (!reply.ok) throw new Error(`${method} ${path} gave ${reply.status}: ${await reply.text()}`);
  return reply.json();
}
