import { defineGlobals } from "../core/define.js";
import { AbortController, AbortSignal } from "../web/abort.js";
import { DOMException } from "../web/dom-exception.js";
import { CustomEvent, Event, EventTarget } from "../web/events.js";

defineGlobals({ AbortController, AbortSignal, CustomEvent, DOMException, Event, EventTarget });
