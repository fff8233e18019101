import { defineGlobals } from "../core/define.js";
import { CloseEvent, WebSocket } from "../http/web-socket.js";

defineGlobals({ CloseEvent, WebSocket });
