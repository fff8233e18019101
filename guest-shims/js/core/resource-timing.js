// `performance.markResourceTiming`, which the `fetch` of the package undici calls for each request.

import { clear, Performance, PerformanceEntry, performance, record } from "./performance.js";

/** What the standard adds to a body's size for the headers. */
const HEADER_BYTES = 300;

let bufferSize = 250;

export class PerformanceResourceTiming extends PerformanceEntry {}

/**
 * @param {any} timing the Fetch Standard's "fetch timing info"
 * @param {string} name @param {string} initiatorType @param {unknown} _global @param {string} cacheMode
 * @param {unknown} _body @param {number} responseStatus
 */
function markResourceTiming(
  timing,
  name,
  initiatorType,
  _global,
  cacheMode,
  _body,
  responseStatus,
  deliveryType = "",
) {
  const {
    startTime,
    endTime,
    encodedBodySize,
    decodedBodySize,
    finalConnectionTimingInfo: connection,
  } = timing;
  const details = {
    initiatorType,
    nextHopProtocol: connection?.ALPNNegotiatedProtocol,
    workerStart: timing.finalServiceWorkerStartTime,
    redirectStart: timing.redirectStartTime,
    redirectEnd: timing.redirectEndTime,
    fetchStart: timing.postRedirectStartTime,
    domainLookupStart: connection?.domainLookupStartTime,
    domainLookupEnd: connection?.domainLookupEndTime,
    connectStart: connection?.connectionStartTime,
    connectEnd: connection?.connectionEndTime,
    secureConnectionStart: connection?.secureConnectionStartTime,
    requestStart: timing.finalNetworkRequestStartTime,
    responseStart: timing.finalNetworkResponseStartTime,
    responseEnd: endTime,
    transferSize:
      cacheMode === "local" ? 0 : HEADER_BYTES + (cacheMode === "validated" ? 0 : encodedBodySize),
    encodedBodySize,
    decodedBodySize,
    deliveryType,
    responseStatus,
  };
  const fields = {
    name,
    entryType: "resource",
    startTime,
    duration: endTime - startTime,
    ...details,
  };
  const entry = new PerformanceResourceTiming(fields);
  for (const [key, value] of Object.entries(details)) Object.defineProperty(entry, key, { value });
  return performance.getEntriesByType("resource").length < bufferSize ? record(entry) : entry;
}

Object.assign(Performance.prototype, {
  markResourceTiming,
  /** @param {string} [name] */
  clearResourceTimings: (name) => clear("resource", name),
  /** @param {number} size */
  setResourceTimingBufferSize(size) {
    bufferSize = size;
  },
});
