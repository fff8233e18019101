//! Flow files and their steps.

codes! {
    /// A step begins with a key that is not a directive.
    UNKNOWN_DIRECTIVE = rejected("unknown_directive", 400, FixRequest,
        "Use one of the admitted directives; drive a device or a browser with a `tool` step.");
    /// A path differs from the file's own name in letter case.
    PATH_CASE_MISMATCH = rejected("path_case_mismatch", 400, FixRequest, "Spell the path as it is on disk.");
    /// A flow runs itself, directly or through others.
    RUN_CYCLE = rejected("run_cycle", 400, FixRequest, "Remove one `run` step of the cycle.");
    /// A field holds a kind of reference that it does not take.
    REFERENCE_NOT_ALLOWED = rejected("reference_not_allowed", 400, FixRequest,
        "Write the value out, or use a kind of reference that this field admits.");
    /// A reference names a value that does not exist.
    REFERENCE_NOT_FOUND = rejected("reference_not_found", 400, FixRequest,
        "Refer to a value that exists, or have an earlier step produce it.");
}
