import querystring from "node:querystring";
import url from "node:url";
process.noDeprecation = true;
console.log(url.parse("HTTP://u%20:p@A.test:80/a b?x=1&x=2#h", true));
console.log(
  url.resolve("http://a/b/c?d", "../e"),
  url.format({ protocol: "http", hostname: "::1", port: 1, query: { a: [1, 2] } }),
);
console.log(querystring.parse("a=%ff&b=%&c+d"), querystring.stringify({ a: [1, null], é: "~*" }, ";", ":"));
