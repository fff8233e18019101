/** Every built-in in js/node/, by name. bundle.mjs writes this module. */
declare module "stepwell:registry" {
  const builtins: Record<string, object>;
  export default builtins;
}
