// `node:util/types`.

import { isCryptoKey, isKeyObject } from "../../crypto/brands.js";
import * as types from "../../internal/types.js";

// Only a native addon can make an external value.
export default { isExternal: () => false, ...types, isKeyObject, isCryptoKey };
