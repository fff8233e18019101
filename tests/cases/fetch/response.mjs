import { failures } from "./try.mjs";
const json = Response.json({ a: 1 }, { status: 404, statusText: "No" }),
  moved = Response.redirect("http://a/b c", 301),
  read = new Response("\ufeff[1]");
const streamed = new Response("abc"),
  first = await streamed.body.getReader().read();
output.r = [
  json.ok,
  json.statusText,
  (await json.clone().blob()).type,
  await json.json(),
  [...moved.headers],
  Response.error().type,
  await read.json(),
  read.body.locked,
  [...first.value],
  streamed.bodyUsed,
  new Response().body,
  await new Response().text(),
  await new Response({}).text(),
  await failures(
    () => read.text(),
    () => read.clone(),
    () => streamed.text(),
    () => new Response("", { status: 204 }),
    () => new Response(null, { status: 1 }),
    () => moved.headers.set("a", "b"),
    () => Response.json(undefined),
    () => new Response(ReadableStream.from(["a"])).text(),
  ),
];
