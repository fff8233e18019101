import { failures } from "./try.mjs";
const h = new Headers([
    ["B", " 1 "],
    ["a", "2"],
    ["b", "3"],
    ["Set-Cookie", "x"],
    ["set-cookie", "y"],
    ["cookie", "c"],
    ["cookie", "d"],
  ]),
  copy = new Headers(h);
h.delete("A");
h.set("z", 1);
output.r = [
  [...h],
  h.get("set-cookie"),
  h.getSetCookie(),
  [...copy.keys()],
  h.get("none"),
  [...new Headers(new Map([["m", "1"]]))],
  await failures(
    () => h.set("a b", 1),
    () => h.append("a", "x\ny"),
    () => h.set("a", "€"),
    () => new Headers([["a"]]),
    () => new Headers(null),
    () => h.get(),
  ),
];
