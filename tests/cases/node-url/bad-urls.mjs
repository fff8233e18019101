import fails from "./fails.mjs";
import { fileURLToPath } from "node:url";
try {
  new URL("x", "y");
} catch (error) {
  console.log({ ...error });
}
console.log(
  URL.canParse("/a", "http://b"),
  URL.parse("//"),
  URL.canParse("http://xn--pokxncvks"),
  URL.canParse("other://xn--"),
  URL.canParse("http://xn--nxa.test"),
);
fails(
  () => new URL(),
  () => {
    new URL("a:b").href = "nope";
  },
  () => new URLSearchParams([["a"]]),
  () => fileURLToPath("http://a"),
  () => fileURLToPath("file:///a%2Fb"),
);
