// The host reports a failure to connect as a list of its attempts. Both backends load this.

/**
 * Node reports a single attempt as itself.
 * @param {any} error
 * @returns {Error}
 */
export function fromAttempts(error) {
  if (!error.attempts) return error;
  const errors = error.attempts.map((/** @type {any} */ attempt) =>
    Object.assign(new Error(`connect ${attempt.code} ${attempt.address}:${attempt.port}`), attempt),
  );
  return errors.length === 1
    ? errors[0]
    : Object.assign(new AggregateError(errors), { code: errors[0].code });
}

/**
 * @param {unknown} error
 * @returns {never}
 */
export function rethrowAttempts(error) {
  throw fromAttempts(error);
}
