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
