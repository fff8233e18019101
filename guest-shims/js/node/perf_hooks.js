import { defineGlobals } from "../core/define.js";
import {
  Performance,
  PerformanceEntry,
  PerformanceMark,
  PerformanceMeasure,
  performance,
} from "../core/performance.js";
import { PerformanceObserver, PerformanceObserverEntryList } from "../core/performance-observer.js";
import { PerformanceResourceTiming } from "../core/resource-timing.js";

const classes = {
  Performance,
  PerformanceEntry,
  PerformanceMark,
  PerformanceMeasure,
  PerformanceObserver,
  PerformanceObserverEntryList,
  PerformanceResourceTiming,
};
defineGlobals(classes);

export default { ...classes, performance };
