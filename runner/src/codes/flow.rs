//! Flow files and their steps.

codes! {
    /// A file is not YAML, or holds more than one document.
    YAML_INVALID = rejected("yaml_invalid", 400, FixRequest, "Fix the YAML at the line and column given.");
    /// A map has the same key twice.
    DUPLICATE_KEY = rejected("duplicate_key", 400, FixRequest,
        "Remove one of the two; if they are separate steps, start each with `- `.");
    /// A YAML file is over a limit on its size, which counts each alias as all that it stands for.
    YAML_TOO_LARGE = rejected("yaml_too_large", 400, FixRequest, "Split the file, or move bulk data out of it.");
    /// A YAML file nests lists and maps too deeply.
    YAML_TOO_DEEP = rejected("yaml_too_deep", 400, FixRequest, "Flatten the value, or move it to a JSON file.");
    /// No flow has this path or name.
    FLOW_NOT_FOUND = rejected("flow_not_found", 400, FixRequest,
        "Give the path of a flow file, or the name of one in .stepwell/flows/.");
    /// With its `run` steps, items and attempts laid out, a flow has too many steps or is nested
    /// too deeply.
    FLOW_TOO_LARGE = rejected("flow_too_large", 400, FixRequest, "Split it into flows that are run one by one.");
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
    /// A reference is not closed, or its kind or path is misspelt.
    REFERENCE_INVALID = rejected("reference_invalid", 400, FixRequest,
        "Write it as {{output:a.b[0]}}, {{input:a}}, {{env:NAME}} or {{secret:NAME}}.");
    /// A step's `input`, `env`, `args` or text is too large once its references are resolved.
    RESOLVED_TOO_LARGE = rejected("resolved_too_large", 400, FixRequest,
        "Pass less; write bulk data to a file and pass its path.");
    /// The items of an `each` are not a list, or their file is absent, empty or malformed.
    ITEMS_INVALID = rejected("items_invalid", 400, FixRequest,
        "Give `each` a list, or the path of a CSV, JSON or YAML file that holds one.");
    /// A `matches` pattern is not a regular expression that Stepwell runs.
    PATTERN_INVALID = rejected("pattern_invalid", 400, FixRequest,
        "Fix the pattern; for look-around or back-references, test the value in a script.");
    /// An `assert` step's condition does not hold.
    ASSERTION_FAILED = step("assertion_failed", Fail, Yes, Inspect,
        "Compare the value in the reason with the expected one, and look at the step that produced it.");
    /// A flow has a `tool` step, and whatever runs it has no tool servers.
    TOOLS_UNAVAILABLE = rejected("tools_unavailable", 400, FixRequest, "Run the flow with `stepwell run`, or remove the step.");
    /// A tool answered with an error.
    TOOL_FAILED = step("tool_failed", Fail, Yes, Inspect, "Read the tool's answer in the reason, and check its `args`.");
    /// A tool did not answer within the step's `timeout`.
    TOOL_TIMED_OUT = step("tool_timed_out", Error, Unknown, Inspect,
        "Check what the tool did before calling it again; raise `timeout` if it needs longer.");
}
