// What a value really is, by the engine's own classes, which a script cannot forge.

import { native } from "../core/native.js";

const { classOf } = native;

/** @param {string[]} classes @returns {(value: unknown) => boolean} */
function is(...classes) {
  const [only] = classes;
  return classes.length === 1
    ? (value) => classOf(value) === only
    : (value) => classes.includes(classOf(value));
}

export const isAnyArrayBuffer = is("ArrayBuffer", "SharedArrayBuffer");
export const isArgumentsObject = is("Arguments");
export const isArrayBuffer = is("ArrayBuffer");
export const isArrayBufferView = ArrayBuffer.isView;
export const isAsyncFunction = is("AsyncFunction", "AsyncGeneratorFunction");
export const isBigInt64Array = is("BigInt64Array");
export const isBigIntObject = is("BigInt");
export const isBigUint64Array = is("BigUint64Array");
export const isBooleanObject = is("Boolean");
export const isBoxedPrimitive = is("Number", "String", "Boolean", "BigInt", "Symbol");
export const isDataView = is("DataView");
export const isDate = is("Date");
export const isFloat16Array = is("Float16Array");
export const isFloat32Array = is("Float32Array");
export const isFloat64Array = is("Float64Array");
export const isGeneratorFunction = is("GeneratorFunction", "AsyncGeneratorFunction");
export const isGeneratorObject = is("Generator", "AsyncGenerator");
export const isInt8Array = is("Int8Array");
export const isInt16Array = is("Int16Array");
export const isInt32Array = is("Int32Array");
export const isMap = is("Map");
export const isMapIterator = is("Map Iterator");
export const isModuleNamespaceObject = is("Module");
export const isNativeError = is("Error");
export const isNumberObject = is("Number");
export const isPromise = is("Promise");
export const isProxy = is("Proxy");
export const isRegExp = is("RegExp");
export const isSet = is("Set");
export const isSetIterator = is("Set Iterator");
export const isSharedArrayBuffer = is("SharedArrayBuffer");
export const isStringObject = is("String");
export const isSymbolObject = is("Symbol");
export const isUint8Array = is("Uint8Array");
export const isUint8ClampedArray = is("Uint8ClampedArray");
export const isUint16Array = is("Uint16Array");
export const isUint32Array = is("Uint32Array");
export const isWeakMap = is("WeakMap");
export const isWeakSet = is("WeakSet");

/** @param {unknown} value */
export const isTypedArray = (value) => isArrayBufferView(value) && classOf(value) !== "DataView";
