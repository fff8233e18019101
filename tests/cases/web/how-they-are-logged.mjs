const form = new FormData();
form.append("a", "1");
form.append("a", "2");
console.log(new AbortController(), new EventTarget(), new Blob(["a"]), new File([], "n", { lastModified: 1 }), form);
console.log(new TransformStream(), new Headers({ B: "1", a: "2" }), new Response("x"), new Request("http://a/"));
