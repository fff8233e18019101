import events from "node:events";
import { setTimeout } from "node:timers/promises";
import { fault } from "./fault.mjs";

const control = new AbortController();
const follower = AbortSignal.any(new Set([AbortSignal.any([control.signal])]));
control.signal.addEventListener("abort", (event) => {
  output.followerIsAborted = follower.aborted;
  event.stopImmediatePropagation();
});
const sleeping = fault(() => setTimeout(60_000, null, { signal: control.signal }));
control.abort();
output.sleep = await sleeping;
output.limits = [events.getMaxListeners(control.signal), events.getMaxListeners(new EventTarget())];
