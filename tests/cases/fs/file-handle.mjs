import fs from "node:fs/promises";
const file = await fs.open("out/x", "w+");
await file.writeFile("one\ntwo\n");
output.r = [
  (await file.write("three")).bytesWritten,
  (await file.read({ position: 4, length: 3 })).bytesRead,
  (await file.stat()).size,
];
const late = file.appendFile("!");
await file.close();
await late;
output.closed = [file.fd, await file.stat().catch((e) => e.code)];
output.lines = [];
for await (const line of (await fs.open("out/x")).readLines()) output.lines.push(line);
const streamed = await fs.open("data/a.txt");
output.web = await new Response(streamed.readableWebStream({ type: "bytes" })).text();
await streamed.close();
