import { defineGlobals } from "../core/define.js";
import { atob, btoa } from "../internal/buffer/base64.js";
import { Buffer } from "../internal/buffer/buffer.js";
import { TextDecoder, TextEncoder } from "../internal/text.js";
import console from "../node/console.js";
import { URL, URLPattern, URLSearchParams } from "../node/url.js";

defineGlobals({ Buffer, console, TextDecoder, TextEncoder, URL, URLPattern, URLSearchParams });
defineGlobals({ atob, btoa }, { enumerable: true });
