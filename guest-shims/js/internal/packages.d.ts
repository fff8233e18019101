// Packages that come without types.

declare module "@frida/path";
declare module "@pkgjs/parseargs";
declare module "punycode/";
declare module "readable-stream/lib/stream.js";
