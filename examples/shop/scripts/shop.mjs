/** Calls the shop as the user whose token is in `input`. */
export function request(method, path, body) {
  return fetch(new URL(path, process.env.SHOP_URL), {
    method,
    headers: { authorization: `Bearer ${input.token}`, "content-type": "application/json" },
    body: JSON.stringify(body),
  });
}

/** The same, but it throws unless the shop answers with success. */
export async function shop(method, path, body) {
  const reply = await request(method, path, body);
  if (!reply.ok) throw new Error(`${method} ${path} gave ${reply.status}: ${await reply.text()}`);
  return reply.json();
}
