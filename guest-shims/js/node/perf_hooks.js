import { defineGlobals } from "../core/define.js";
import {
  Performance,
  PerformanceEntry,
  PerformanceMark,
  PerformanceMeasure,
  performance,
} from "../core/performance.js";
import { unsupportedFunction } from "../core/unsupported.js";

const ABSENT = ["PerformanceObserver", "PerformanceObserverEntryList", "PerformanceResourceTiming"];
const stubs = Object.fromEntries(ABSENT.map((name) => [name, unsupportedFunction(name)]));
const classes = { Performance, PerformanceEntry, PerformanceMark, PerformanceMeasure, ...stubs };
defineGlobals(classes);

export default { ...classes, performance };
