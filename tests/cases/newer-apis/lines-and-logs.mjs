import readline from "node:readline";
import { Readable } from "node:stream";
import { fault } from "./fault.mjs";

const reader = readline.createInterface({ input: Readable.from(["a\u2028b\r\nc\u2029d"]) });
output.lines = await Array.fromAsync(reader);
output.afterClose = await fault(() => reader.pause());
console.assert(false, { a: 1 });
console.assert(false, "%s", "b");
