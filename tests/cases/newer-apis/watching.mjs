import { on, once } from "node:events";
import fs from "node:fs";
import { fault } from "./fault.mjs";

const watcher = fs.watch("out/kept");
const events = on(watcher, "change");
const next = async () => (await events.next()).value;
fs.appendFileSync("out/kept/a.txt", "b");
output.changed = await next();
fs.renameSync("out/kept/a.txt", "out/a.txt");
output.moved = await next();
watcher.close();
await once(watcher, "close");
output.absent = await fault(() => fs.watch("out/absent"));

const poller = fs.watchFile("out/late.txt", { interval: 10 }, () => {});
const sizes = async () => (await once(poller, "change")).map(({ size }) => size);
output.sizes = [await sizes()];
fs.renameSync("out/a.txt", "out/late.txt");
output.sizes.push(await sizes());
fs.unwatchFile("out/late.txt");
