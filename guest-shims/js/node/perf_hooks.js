import { defineGlobals } from "../core/define.js";
import {
  Performance,
  PerformanceEntry,
  PerformanceMark,
  PerformanceMeasure,
  performance,
} from "../core/performance.js";

const classes = { Performance, PerformanceEntry, PerformanceMark, PerformanceMeasure };
defineGlobals(classes);

export default { ...classes, performance };
