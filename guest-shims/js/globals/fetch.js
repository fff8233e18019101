import { defineGlobals } from "../core/define.js";
import { fetch } from "../http/fetch/fetch.js";
import { Headers } from "../http/fetch/headers.js";
import { Request } from "../http/fetch/request.js";
import { Response } from "../http/fetch/response.js";

defineGlobals({ Headers, Request, Response });
defineGlobals({ fetch }, { enumerable: true });
