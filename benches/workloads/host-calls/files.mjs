// Files and modules. A path may have 4,095 bytes, so the folders here are `n / 10,000` deep.

import { ascii, bytes, call, newPath } from "./values.mjs";

const [CREATE, READ_WRITE] = [0o100, 0o2];

const deepPath = (n) => `${newPath()}${"/a".repeat(Math.ceil(n / 10_000))}`;

function folder(n) {
  const path = deepPath(n);
  call("fs.mkdirAll", path, 0o700);
  return path;
}

function file(n, content = bytes(n), name = "f") {
  const path = `${folder(n)}/${name}`;
  call("fs.writeFile", path, content, CREATE | READ_WRITE, 0o600);
  return path;
}

function wideFolder(n) {
  const path = folder(0);
  for (let index = 0; index < n / 1000; index++) call("fs.mkdir", `${path}/${index}`, 0o700);
  return path;
}

function link(n) {
  const path = `${folder(n)}/l`;
  call("fs.symlink", ".", path);
  return path;
}

const open = (n) => call("fs.open", file(n), READ_WRITE, 0);
const absolute = (path) => `${process.cwd()}/${path}`;
const module = (source) => absolute(file(0, source, "m.mjs"));
const load = (source) => () => call("module.load", module(source), "module", false);

/** A deep path, one that goes up and down, and one that is too long. */
const paths = (rest = []) => ({
  deep: (n) => [file(n, bytes(1)), ...rest],
  winding: (n) => [`${folder(0)}${"/a/..".repeat(n / 1300)}/x`, ...rest],
  long: (n) => [ascii(n), ...rest],
});

export default {
  "compiler.done": { statements: (n) => load(`let a; ${"a = [a];".repeat(n / 8)}`) },
  "compiler.failed": { deep: (n) => load("(".repeat(n)) },
  "compiler.job": { comment: (n) => load(`//${ascii(n)}`) },
  "fs.access": paths([4]),
  "fs.chmod": paths([0o600]),
  "fs.close": { open: (n) => [open(n)] },
  "fs.copyFile": { long: (n) => [file(n), newPath(), false] },
  "fs.fchmod": { open: (n) => [open(n), 0o600] },
  "fs.fstat": { open: (n) => [open(n)] },
  "fs.fsync": { open: () => [open(0), true] },
  "fs.ftruncate": { hole: (n) => [open(0), n] },
  "fs.futimes": { far: (n) => [open(0), n * 1e6, -n] },
  "fs.link": { deep: (n) => [file(n), `${folder(n)}/l`] },
  "fs.mkdir": { deep: (n) => [`${folder(n)}/b`, 0o700] },
  "fs.mkdirAll": { deep: (n) => [deepPath(n), 0o700] },
  "fs.mkdtemp": { deep: (n) => [`${folder(n)}/t`], long: (n) => [ascii(n)] },
  "fs.open": paths([0, 0]),
  "fs.read": { long: (n) => [open(n), n, 0] },
  "fs.readFile": { long: (n) => [file(n), 0] },
  "fs.readdir": { wide: (n) => [wideFolder(n), true] },
  "fs.readlink": { deep: (n) => [link(n)] },
  "fs.realpath": { ...paths(), links: (n) => [`${link(n)}${"/l".repeat(38)}`] },
  "fs.removeTree": {
    wide: (n) => [wideFolder(n)],
    deep: (n) => [folder(n).replace(/(\/a)+$/, "")],
  },
  "fs.rename": {
    wide: (n) => [wideFolder(n), newPath()],
    deep: (n) => [folder(n).replace(/(\/a)+$/, ""), newPath()],
  },
  "fs.rmdir": { deep: (n) => [folder(n)] },
  "fs.setWorkingFolder": { long: (n) => [`${process.cwd()}${"/.".repeat(n / 2)}`] },
  "fs.stat": paths([true, false]),
  "fs.symlink": {
    deep: (n) => ["../".repeat(n / 10_000), `${folder(n)}/l`],
    long: (n) => [ascii(n), newPath()],
  },
  "fs.unlink": paths(),
  "fs.utimes": paths([1, 1, true]),
  "fs.write": { long: (n) => [open(0), bytes(n), n] },
  "fs.writeFile": { long: (n) => [newPath(), bytes(n), CREATE | READ_WRITE, 0o600] },
  "module.entry": { again: () => [true] },
  "module.load": {
    text: (n) => [module(ascii(n)), "module", true],
    types: (n) => [
      absolute(file(0, `${"a = b as C;\n".repeat(n / 120)}//${newPath()}`, "m.ts")),
      "module",
      true,
    ],
    path: (n) => ["/a".repeat(n / 2), "module", true],
  },
  "module.resolve": {
    deep: (n) => ["absent", absolute(folder(n)), "", true],
    long: (n) => [ascii(n), process.cwd(), ascii(n), true],
  },
  "module.source": { path: (n) => ["/a".repeat(n / 2)] },
};
