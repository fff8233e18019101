import querystring from "node:querystring";
import vm from "node:vm";

querystring.unescape = (text) => text.toUpperCase();
querystring.escape = (text) => `<${text}>`;
output.replaced = [{ ...querystring.parse("a=b+c") }, querystring.stringify({ a: "b" })];
output.params = new URLSearchParams("a=b%20c").get("a");

const foreign = vm.runInNewContext("Uint8Array.of(104, 105).buffer");
output.foreign = [await new Blob([foreign]).text(), (await crypto.subtle.digest("SHA-1", foreign)).byteLength];
