// What translated code calls. host/src/source/inline.rs imports it for a module that needs it.

/** The specifier of the module whose default export is the runtime. */
export const RUNTIME = "stepwell:runtime";

/**
 * @param {(filename: string) => any} createRequire
 * @param {(url: string) => string} toPath
 * @param {() => string} entryPath
 */
export function makeRuntime(createRequire, toPath, entryPath) {
  return {
    /**
     * The variables of CommonJS, for an ES module that uses them.
     * @param {string} url
     */
    commonJs(url) {
      const filename = toPath(url);
      const path = filename.slice(0, filename.lastIndexOf("/")) || "/";
      const require = createRequire(filename);
      const module = { id: filename, filename, path, exports: {}, require };
      if (filename === entryPath()) require.main = module;
      return { require, module, exports: module.exports, __filename: filename, __dirname: path };
    },
    decorate,
    /** @type {(index: number, decorator: Function) => (target: object, key: PropertyKey) => void} */
    decorateParam: (index, decorator) => (target, key) => void decorator(target, key, index),
    /** @type {(key: string, value: unknown) => Function | undefined} */
    decorateMetadata: (key, value) => Reflect.get(Reflect, "metadata")?.(key, value),
  };
}

/**
 * Applies TypeScript's `experimentalDecorators`, the last first.
 * @param {(Function | undefined)[]} decorators
 * @param {object} target a class, or its prototype
 * @param {PropertyKey} [key] absent for the class itself
 * @param {null} [descriptor] null for a method or an accessor, absent for a field
 */
function decorate(decorators, target, key, descriptor) {
  const inOrder = decorators.filter((decorator) => decorator !== undefined).reverse();
  if (key === undefined)
    return inOrder.reduce((value, decorator) => decorator(value) || value, target);
  let property = descriptor === null ? Object.getOwnPropertyDescriptor(target, key) : undefined;
  for (const decorator of inOrder) property = decorator(target, key, property) || property;
  if (property) Object.defineProperty(target, key, property);
  return property;
}
