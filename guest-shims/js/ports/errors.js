// The errors that the ports make, as `new ERR_CODE(...)`.

import * as errors from "../internal/errors.js";

const { AbortError, coded, describeType } = errors;

/** @param {(...args: any[]) => Error} make @returns {Function} the same, to be called with `new` */
function constructible(make) {
  /** @param {unknown[]} args */
  function NodeError(...args) {
    return make(...args);
  }
  return NodeError;
}

/** @type {Record<string, [ErrorConstructor, (...args: any[]) => string]>} */
const MESSAGES = {
  ERR_AMBIGUOUS_ARGUMENT: [
    TypeError,
    (name, reason) => `The "${name}" argument is ambiguous. ${reason}`,
  ],
  ERR_CONSTRUCT_CALL_REQUIRED: [
    TypeError,
    (name) => `Class constructor ${name} cannot be invoked without \`new\``,
  ],
  ERR_INTERNAL_ASSERTION: [Error, (message) => message ?? "An internal assertion failed"],
  ERR_INVALID_MIME_SYNTAX: [
    TypeError,
    (part, text, at) =>
      `The MIME syntax for a ${part} in "${text}" is invalid${at === -1 ? "" : ` at ${at}`}`,
  ],
  ERR_INVALID_RETURN_VALUE: [
    TypeError,
    (wanted, name, got) =>
      `Expected ${wanted} to be returned from the "${name}" function but got ${describeType(got)}.`,
  ],
  ERR_METHOD_NOT_IMPLEMENTED: [Error, (name) => `The ${name} method is not implemented`],
  ERR_MULTIPLE_CALLBACK: [Error, () => "Callback called multiple times"],
  ERR_STREAM_ALREADY_FINISHED: [Error, (name) => `Cannot call ${name} after a stream was finished`],
  ERR_STREAM_CANNOT_PIPE: [Error, () => "Cannot pipe, not readable"],
  ERR_STREAM_DESTROYED: [Error, (name) => `Cannot call ${name} after a stream was destroyed`],
  ERR_STREAM_NULL_VALUES: [TypeError, () => "May not write null values to stream"],
  ERR_STREAM_PREMATURE_CLOSE: [Error, () => "Premature close"],
  ERR_STREAM_PUSH_AFTER_EOF: [Error, () => "stream.push() after EOF"],
  ERR_STREAM_UNABLE_TO_PIPE: [Error, () => "Cannot pipe to a closed or destroyed stream"],
  ERR_STREAM_UNSHIFT_AFTER_END_EVENT: [Error, () => "stream.unshift() after end event"],
  ERR_STREAM_WRITE_AFTER_END: [Error, () => "write after end"],
  ERR_UNAVAILABLE_DURING_EXIT: [Error, () => "Cannot call function in process exit handler"],
};

/** @type {Record<string, any>} */
export const codes = {
  ERR_ILLEGAL_CONSTRUCTOR: constructible(errors.illegalConstructor),
  ERR_INVALID_ARG_TYPE: constructible(errors.invalidArgType),
  ERR_INVALID_ARG_VALUE: constructible(errors.invalidArgValue),
  ERR_MISSING_ARGS: constructible(errors.missingArgs),
  ERR_OUT_OF_RANGE: constructible(errors.outOfRange),
  ERR_UNKNOWN_ENCODING: constructible(errors.unknownEncoding),
};
for (const [code, [Base, message]] of Object.entries(MESSAGES)) {
  codes[code] = constructible((...args) => coded(Base, code, message(...args)));
}

export const {
  ERR_AMBIGUOUS_ARGUMENT,
  ERR_CONSTRUCT_CALL_REQUIRED,
  ERR_ILLEGAL_CONSTRUCTOR,
  ERR_INTERNAL_ASSERTION,
  ERR_INVALID_ARG_TYPE,
  ERR_INVALID_ARG_VALUE,
  ERR_INVALID_MIME_SYNTAX,
  ERR_INVALID_RETURN_VALUE,
  ERR_MISSING_ARGS,
  ERR_OUT_OF_RANGE,
} = codes;

/** @param {any} inner @param {any} outer @returns {unknown} one error that holds both, if they are two */
export function aggregateTwoErrors(inner, outer) {
  if (!inner || !outer || inner === outer) return inner || outer;
  if (!Array.isArray(outer.errors)) {
    return Object.assign(new AggregateError([outer, inner], outer.message), { code: outer.code });
  }
  outer.errors.push(inner);
  return outer;
}

/** @type {<F>(f: F) => F} */
export const hideStackFrames = (f) => f;

export const isErrorStackTraceLimitWritable = () => !Object.isFrozen(Error);

export default { AbortError, aggregateTwoErrors, codes };
