import fails from "./fails.mjs";
import path from "node:path";
import win32 from "node:path/win32";
console.log(
  path.resolve(5, "/a", "../b/"),
  path.normalize("a//../../b/"),
  path.format({ name: "n", ext: "txt" }),
  path.basename("/a/b.c", ".c"),
);
console.log(
  win32.join("C:\\a", "..\\b"),
  win32.normalize("./C:/x"),
  win32.relative("C:\\a", "c:\\A\\b"),
  win32.parse("\\\\host\\share\\a.b"),
  win32 === path.win32,
);
fails(
  () => path.join("a", undefined),
  () => path.resolve(null),
  () => path.dirname(1),
  () => path.format("a"),
);
