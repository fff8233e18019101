performance.mark("early", { startTime: 1 });
const { promise, resolve } = Promise.withResolvers();
const observer = new PerformanceObserver((list) => resolve(list.getEntries().map(({ name }) => name)));
observer.observe({ type: "mark", buffered: true });
observer.observe({ type: "measure" });
performance.mark("late", { startTime: 5 });
performance.measure("between", { start: 2, end: "late" });
output.seen = await promise;

observer.disconnect();
performance.mark("unheard");
output.left = observer.takeRecords();

const timing = { startTime: 1, endTime: 4, encodedBodySize: 10, finalConnectionTimingInfo: { connectionEndTime: 2 } };
performance.markResourceTiming(timing, "http://a.test/", "fetch", globalThis, "", {}, 200);
const [resource] = performance.getEntriesByType("resource");
output.resource = [resource.connectEnd, JSON.stringify(resource)];
