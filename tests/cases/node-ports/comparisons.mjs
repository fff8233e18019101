import assert from "node:assert";
import { isDeepStrictEqual } from "node:util";

const shared = { a: { b: {} } };
output.twice = isDeepStrictEqual([shared, { shared }], [structuredClone(shared), { shared: structuredClone(shared) }]);
assert.notDeepEqual([, 1], [undefined, 1]);

const key = (byte) => crypto.subtle.importKey("raw", new Uint8Array(16).fill(byte), "AES-GCM", false, ["encrypt"]);
output.keys = [isDeepStrictEqual(await key(1), await key(1)), isDeepStrictEqual(await key(1), await key(2))];

assert.partialDeepStrictEqual({ a: [1, 2, 3], b: 1 }, { a: [3] });
