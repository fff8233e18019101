const target = new EventTarget(),
  seen = [],
  stop = new AbortController();
const late = () => seen.push("removed in time");
target.addEventListener("x", function (e) {
  seen.push([this === target, e.detail, e.eventPhase, e.isTrusted]);
  target.removeEventListener("x", late);
});
target.addEventListener("x", late);
target.addEventListener(
  "x",
  {
    handleEvent: (e) => {
      seen.push("object");
      e.preventDefault();
    },
  },
  { once: true },
);
target.addEventListener("x", () => seen.push("until aborted"), { signal: stop.signal });
seen.push(target.dispatchEvent(new CustomEvent("x", { detail: 1, cancelable: true })));
stop.abort();
target.addEventListener("x", (e) => e.stopImmediatePropagation());
target.addEventListener("x", () => seen.push("never"));
const event = new CustomEvent("x");
output.r = [target.dispatchEvent(event), event.target === target, event.currentTarget, seen];
