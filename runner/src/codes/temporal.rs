//! Runs on Temporal.

codes! {
    /// The Temporal server could not be reached, or its settings are unusable.
    TEMPORAL_UNREACHABLE = rejected("temporal_unreachable", 503, Retry,
        "Check the address, that the server is up, and the TEMPORAL_ variables for TLS and the API key.");
    /// The Temporal server refused the request.
    TEMPORAL_REFUSED = rejected("temporal_refused", 400, FixRequest,
        "Check TEMPORAL_NAMESPACE and TEMPORAL_API_KEY, and that the request is under 2 MB.");
    /// The worker's copy of the flow or of its scripts is not the caller's.
    WORKER_STALE = rejected("worker_stale", 409, FixRequest,
        "Give every worker on the task queue the same files as the caller, then run it again.");
    /// The worker stopped answering while it had the run.
    WORKER_LOST = script("worker_lost", Protocol, Unknown, Inspect,
        "Check what the run has done before repeating it; a flow that says `idempotent: true` is repeated by itself.");
    /// The run was sent to Temporal, and its result did not come back.
    RESULT_LOST = script("result_lost", Protocol, Unknown, Inspect,
        "Look the workflow up with `temporal workflow show` before repeating it.");
}
