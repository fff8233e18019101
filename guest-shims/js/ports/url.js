// What the ports take from Node's `internal/url`.

import { fileURLToPath } from "../internal/url/file.js";
import { isUrl } from "../internal/url/url.js";

export { isUrl as isURL };

/** @param {unknown} location */
export const toPathIfFileURL = (location) => (isUrl(location) ? fileURLToPath(location) : location);
