const url = new URL("http://u:p@a.test:81/x?y#z");
for (const [part, value] of [
  ["protocol", "https"],
  ["port", "443"],
  ["port", "nope"],
  ["hostname", "xn--"],
  ["host", "Bücher.test:8"],
  ["pathname", "a b/../ć"],
  ["search", "?a b"],
  ["hash", ""],
  ["password", "@"],
]) {
  url[part] = value;
  console.log(url.href, url.origin);
}
