// Packages that come without types.

declare module "@pkgjs/parseargs";
declare module "punycode/";
declare module "port:*";
