//! The recorder, tool steps and the MCP server.

codes! {
    /// The saved state was written by a later release of Stepwell.
    STATE_TOO_NEW = rejected("state_too_new", 409, Inspect, "Use the release of Stepwell that wrote it, or a later one.");
    /// The saved state is damaged, or could not be read or written.
    STATE_UNUSABLE = rejected("state_unusable", 500, Inspect,
        "Check the disk and the permissions; deleting .stepwell/state/ forgets recordings and phases, and keeps flows.");
    /// A recording was started where a file already lies.
    FLOW_EXISTS = rejected("flow_exists", 409, FixRequest,
        "Start with `append` to add to it or `overwrite` to replace it, or choose another name.");
    /// The recorder cannot edit this flow's `steps` and leave the rest of the file as it is.
    FLOW_NOT_APPENDABLE = rejected("flow_not_appendable", 409, FixRequest,
        "Write `steps` as a plain list with no anchor on it, and end the file with a line break.");
    /// No recording of this flow is under way.
    RECORDING_NOT_STARTED = rejected("recording_not_started", 409, FixRequest,
        "Start the recording first, with `append` if the flow exists.");
    /// The recording has no step of its own left to remove.
    NOTHING_TO_UNDO = rejected("nothing_to_undo", 409, FixRequest, "Edit the file to remove a step that was not recorded.");
    /// A step would put a secret's value in the flow file.
    SECRET_IN_STEP = rejected("secret_in_step", 400, FixRequest,
        "Leave the value out, or write {{secret:NAME}} in the step's `input`, `env` or `args`.");
    /// A step ran, and could not then be added to the flow.
    STEP_NOT_SAVED = step("step_not_saved", Error, Yes, Inspect,
        "Fix the cause, and undo the step's effects before you record it again.");
    /// The project's `.mcp.json` is absent, or has no server of this name.
    TOOL_SERVER_NOT_FOUND = rejected("tool_server_not_found", 400, FixRequest,
        "Add the server under `mcpServers` in the project's .mcp.json.");
    /// The server's entry in `.mcp.json` cannot be used.
    TOOL_CONFIG_INVALID = rejected("tool_config_invalid", 400, FixRequest,
        "Give the server a `command`, with `args` and `env`, or a `url`, with `headers`.");
    /// A tool's server did not start, or did not answer the handshake.
    TOOL_SERVER_FAILED = step("tool_server_failed", Error, No, Inspect,
        "Run the server's command by hand, or check that its URL answers.");
    /// The server has no tool of this name.
    TOOL_NOT_FOUND = step("tool_not_found", Error, No, FixRequest, "Use one of the admitted tools.");
    /// A tool's server went away, or broke the protocol, during a call.
    TOOL_CONNECTION_LOST = step("tool_connection_lost", Error, Unknown, Inspect,
        "Check whether the call took effect before you make it again.");
    /// `project_root` is not an absolute path.
    PROJECT_ROOT_INVALID = rejected("project_root_invalid", 400, FixRequest,
        "Give the absolute path of the server's project, or of a folder inside it.");
    /// A `request_id` was used before, for a different call.
    REQUEST_ID_REUSED = rejected("request_id_reused", 400, FixRequest, "Use a new `request_id` for a new call.");
    /// The call with this `request_id` has run, and its result is no longer held.
    REQUEST_RESULT_GONE = rejected("request_result_gone", 409, Inspect,
        "Check the effects of the first call; use a new `request_id` to run it again.");
}
