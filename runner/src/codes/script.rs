//! How a script fails.

codes! {
    /// The script, or a module that it imports, did not parse, resolve or link.
    LOAD_FAILED = script("load_failed", Load, No, FixRequest, "Fix the syntax or the import that the reason names.");
    /// `output` is not a plain object of JSON values, or is too deep.
    OUTPUT_INVALID = script("output_invalid", Output, Yes, FixRequest,
        "Put only JSON values in `output`; convert the value that the reason names.");
    /// `output` is over `scripts.maxOutputBytes`, which is 1 MiB by default.
    OUTPUT_TOO_LARGE = script("output_too_large", Output, Yes, FixRequest,
        "Keep `output` within the limit; write bulk data to a file and pass its path.");
    /// The script only defines an entry point, or inline code drops its result.
    NO_RESULT = script("no_result", Output, Yes, FixRequest, "Make the change that the reason names.");
    /// The files that `collect` names are too many or too large, or could not be read.
    COLLECT_FAILED = script("collect_failed", Output, Yes, FixRequest, "Collect fewer files, or have the script write less.");
    /// The script passed `mask()` more than a run can mask.
    MASK_LIMIT = script("mask_limit", Runtime, Yes, FixRequest, "Mask only credentials, and log in once for many steps.");
    /// The script threw, or left a rejection unhandled.
    UNCAUGHT_EXCEPTION = script("uncaught_exception", Runtime, Yes, Inspect,
        "Read the reason, the stack and the log, and check what the script did before running it again.");
    /// The event loop emptied while a top-level `await` was pending.
    NEVER_SETTLED = script("never_settled", Runtime, Yes, Inspect,
        "Find the awaited promise that nothing resolves or rejects.");
    /// The script did not catch a denial by the sandbox.
    PERMISSION_DENIED = script("permission_denied", Runtime, Yes, Inspect,
        "Grant the access in the step's `allow`, or keep the script from making it.");
    /// The script used an API that the sandbox lacks.
    UNSUPPORTED_API = script("unsupported_api", Runtime, Yes, Inspect,
        "If you trust the script, run it with `backend: node`; otherwise do without this API.");
    /// In a replay, the step made a request or a call that is not on the tape. It was not sent.
    TAPE_MISMATCH = script("tape_mismatch", Runtime, Yes, Inspect,
        "If the change is meant, record a new tape with `--tape`; otherwise undo it.");
    /// The script exited with a code other than zero.
    NONZERO_EXIT = script("nonzero_exit", Exit, Yes, Inspect, "Read the log to learn why the script exited.");
    /// The script ran past its `timeout`.
    TIMED_OUT = script("timed_out", Timeout, Yes, Inspect,
        "Look for a loop, or a timer or connection left open; raise `timeout` if the work needs longer.");
    /// The script used more than its `cpuTime`.
    CPU_EXCEEDED = script("cpu_exceeded", Timeout, Yes, Inspect,
        "Look for a loop that does not end; raise `cpuTime` if the work needs more.");
    /// The script held more than its `memory`.
    OUT_OF_MEMORY = script("out_of_memory", Heap, Yes, Inspect, "Hold less at once, or raise `memory`.");
    /// A signal or a trap ended the script.
    KILLED = script("killed", Signal, Yes, Inspect, "Read the log, and find what sent the signal or caused the trap.");
    /// The channel to the script broke, or carried something that is not a verdict.
    PROTOCOL_ERROR = script("protocol_error", Protocol, Unknown, Inspect,
        "Check that the script leaves alone the descriptors that it did not open, and what it did before it ended.");
    /// The caller gave up while the step was running.
    CANCELLED = script("cancelled", Cancelled, Yes, Inspect, "Check what the step did before running it again.");
    /// The caller gave up before the step started.
    CANCELLED_BEFORE_START = script("cancelled_before_start", Cancelled, No, Retry, "Run it again.");
    /// Every slot is taken and the queue is full.
    QUEUE_FULL = script("queue_full", Queue, No, Retry,
        "Try again shortly, or raise `scripts.concurrency` or `scripts.queue`.");
    /// The step waited too long for a slot.
    QUEUE_TIMEOUT = script("queue_timeout", Queue, No, Retry,
        "Try again when the host is less busy, or raise `scripts.concurrency`.");
    /// This attempt to start the backend failed or took too long.
    SPAWN_FAILED = script("spawn_failed", Spawn, No, Retry, "Try again; if it keeps failing, run `stepwell doctor`.");
    /// The backend is not installed on this host, or is too old.
    BACKEND_UNAVAILABLE = script("backend_unavailable", Spawn, No, Unavailable,
        "Install the backend (`stepwell doctor` says what is missing), or use the other one.");
    /// The process has too little address space, or too few file descriptors, for the step.
    HOST_EXHAUSTED = script("host_exhausted", Spawn, No, Unavailable,
        "Raise the limit that the reason names, or lower `scripts.concurrency`.");
    /// A fault in Stepwell, or one that this table does not know.
    INTERNAL_ERROR = script("internal_error", Protocol, Unknown, Inspect,
        "Check what was done before trying again, and report the message as a bug.");
}
