//! Refusals that any request, policy or secrets file can meet.

codes! {
    /// A key is not one that this place takes.
    UNKNOWN_FIELD = rejected("unknown_field", 400, FixRequest, "Use one of the admitted keys, or remove this one.");
    /// A required key is absent.
    MISSING_FIELD = rejected("missing_field", 400, FixRequest, "Add the key that the message names.");
    /// A value has the wrong type or form.
    INVALID_VALUE = rejected("invalid_value", 400, FixRequest, "Change the value as the message says.");
    /// Text that must be JSON is not, or is nested too deeply.
    JSON_INVALID = rejected("json_invalid", 400, FixRequest, "Fix the JSON at the line and column given.");
    /// A tape cannot be read, is damaged, or is from a newer Stepwell.
    TAPE_INVALID = rejected("tape_invalid", 400, FixRequest, "Name a file that `--tape` wrote, or record a new one.");
    /// `backend` names no backend.
    BACKEND_INVALID = rejected("backend_invalid", 400, FixRequest, "Set `backend` to `sandbox` or `node`.");
    /// `timeout` is not a whole number of milliseconds, from 1.
    TIMEOUT_INVALID = rejected("timeout_invalid", 400, FixRequest, "Give `timeout` in whole milliseconds, from 1.");
    /// `timeout` is over `scripts.maxTimeoutMs`.
    TIMEOUT_OVER_CAP = rejected("timeout_over_cap", 400, FixRequest,
        "Lower `timeout`, or have the operator raise `scripts.maxTimeoutMs`.");
    /// `memory` is not a whole number of MiB, from 1.
    MEMORY_INVALID = rejected("memory_invalid", 400, FixRequest, "Give `memory` in whole MiB, from 1.");
    /// `memory` is over `scripts.heapLimitMb`.
    MEMORY_OVER_CAP = rejected("memory_over_cap", 400, FixRequest,
        "Lower `memory`, or have the operator raise `scripts.heapLimitMb`.");
    /// `cpuTime` or `maxRequests` is over its cap in `scripts`.
    LIMIT_OVER_CAP = rejected("limit_over_cap", 400, FixRequest, "Lower it, or have the operator raise its cap in `scripts`.");
    /// A value that a caller sent as data holds a reference.
    REFERENCE_IN_DATA = rejected("reference_in_data", 400, FixRequest,
        "Ask for a secret with `secrets: { KEY: { name: NAME } }`, and send any other value itself.");
    /// An entry of `files` or `collect` cannot be used.
    FILES_INVALID = rejected("files_invalid", 400, FixRequest,
        "Name each file by a relative path without `..`, and give it as text or as `{ base64 }`.");
    /// An entry of `allow` is not a host pattern or a usable path.
    ALLOW_INVALID = rejected("allow_invalid", 400, FixRequest,
        "Write `net` entries as `host`, `host:port`, `*.example.com` or `*`, and paths relative to the project.");
    /// A variable in `env` has a name or a value that no process can carry.
    ENV_INVALID = rejected("env_invalid", 400, FixRequest,
        "Give the variable a name without `=`, and keep NUL characters out of its name and value.");
    /// The script file does not exist.
    SCRIPT_NOT_FOUND = rejected("script_not_found", 400, FixRequest, "Correct the path, or create the script.");
    /// The script's name does not end in `.mjs`, `.js`, `.cjs`, `.ts` or `.mts`.
    SCRIPT_TYPE_INVALID = rejected("script_type_invalid", 400, FixRequest,
        "Name a .mjs, .js, .cjs, .ts or .mts file.");
    /// The project folder does not exist.
    PROJECT_NOT_FOUND = rejected("project_not_found", 400, FixRequest, "Name a folder that exists as the project.");
    /// A step asks for something that the policy does not admit.
    POLICY_DENIED = rejected("policy_denied", 403, FixRequest,
        "Ask for less, or have the operator admit it in the policy.");
    /// The policy file does not exist.
    POLICY_NOT_FOUND = rejected("policy_not_found", 400, FixRequest,
        "Give `--policy` as `local`, `strict` or the path of a policy file.");
    /// `{{env:NAME}}` names a variable that is not set.
    ENV_NOT_FOUND = rejected("env_not_found", 400, FixRequest, "Set the variable where Stepwell runs.");
    /// `{{secret:NAME}}` names a secret that no source defines.
    SECRET_NOT_FOUND = rejected("secret_not_found", 400, FixRequest,
        "Set STEPWELL_SECRET_NAME, or add NAME=value to .stepwell/secrets.env.");
    /// A secret that is bound to hosts was asked for outside the sandbox.
    SECRET_BOUND = rejected("secret_bound", 403, FixRequest,
        "Use the secret in a step with `backend: sandbox`, which gets a stand-in for it.");
    /// A line of a secrets file is not `NAME=value`.
    SECRETS_FILE_INVALID = rejected("secrets_file_invalid", 400, FixRequest,
        "Write each line as NAME=value, and close every quote.");
    /// A file or folder that Stepwell needs could not be read or written.
    IO_ERROR = rejected("io_error", 500, Inspect, "Check the path, its permissions and the disk.");
}
