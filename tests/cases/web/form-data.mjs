import { thrown } from "./try.mjs";
const form = new FormData();
form.append("a", 1);
form.append("b", new Blob(["x"], { type: "a/b" }));
form.append("a", 2);
form.append("c", new File([], "f"), "g");
form.set("a", 3);
output.r = [
  [...form].map(([name, value]) => [name, value.name ?? value]),
  form.get("none"),
  form.has("b"),
  form.get("b").type,
  thrown(() => form.append("a", "b", "c")),
  thrown(() => form.get()),
];
