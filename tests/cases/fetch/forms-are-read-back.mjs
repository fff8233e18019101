import { failures } from "./try.mjs";
const form = new FormData();
form.append('ż"', "1\n2");
form.append("empty", "");
form.append("file", new Blob([Uint8Array.of(13, 10, 255)], { type: "a/b" }), "é.bin");
const back = await new Response(form).formData(),
  file = back.get("file");
const typed = (type) => () => new Response("junk", { headers: { "content-type": type } }).formData();
output.r = [
  [...back].slice(0, 2),
  file.name,
  file.type,
  [...new Uint8Array(await file.arrayBuffer())],
  [...(await new Response(new URLSearchParams("a=1&a=%C3%A9")).formData())],
  await failures(typed("text/plain"), typed("multipart/form-data; boundary=x")),
];
