// `node:assert`.

import assert from "port:assert.ts";

export const { strict } = assert;
export default assert;
