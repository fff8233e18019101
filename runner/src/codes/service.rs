//! The HTTP service.

codes! {
    /// The bearer token is missing or wrong.
    UNAUTHORIZED = rejected("unauthorized", 401, FixRequest,
        "Send `Authorization: Bearer TOKEN`, with the server's STEPWELL_TOKEN.");
    /// The request came from a web page, or names a host that is not this server.
    ORIGIN_DENIED = rejected("origin_denied", 403, FixRequest,
        "Call the service from a program, at the address that it printed.");
    /// No route has this path.
    ROUTE_NOT_FOUND = rejected("route_not_found", 404, FixRequest, "Use one of the admitted routes.");
    /// The route does not take this method.
    METHOD_NOT_ALLOWED = rejected("method_not_allowed", 405, FixRequest, "Use one of the admitted routes.");
    /// The body did not arrive whole and in time.
    BODY_INCOMPLETE = rejected("body_incomplete", 408, Retry, "Send the request again, without pausing.");
    /// The body is over the limit.
    BODY_TOO_LARGE = rejected("body_too_large", 413, FixRequest, "Send less; let the script fetch bulk data.");
    /// An `Idempotency-Key` was used before, for a different request.
    IDEMPOTENCY_KEY_REUSED = rejected("idempotency_key_reused", 400, FixRequest, "Use a new key for a new request.");
    /// The request with this `Idempotency-Key` has run, and its report is no longer held.
    IDEMPOTENCY_RESULT_GONE = rejected("idempotency_result_gone", 409, Inspect,
        "Check the effects of the first request; use a new key to run it again.");
    /// The server holds as many requests, or as many idempotency keys, as it may.
    SERVER_BUSY = rejected("server_busy", 429, Retry, "Try again after the time in `Retry-After`.");
    /// The server is shutting down.
    DRAINING = rejected("draining", 503, Retry, "Send the request to another server, or to this one once it is back.");
    /// `serve` was asked to listen beyond loopback with no token.
    TOKEN_REQUIRED = rejected("token_required", 400, FixRequest, "Set STEPWELL_TOKEN, or listen on a loopback address.");
    /// `serve` could not listen on the address.
    LISTEN_FAILED = rejected("listen_failed", 500, Inspect, "Stop what holds the port, or give `--listen` another.");
}
