//! The recorder, tool steps and the MCP server.

codes! {
    /// The saved state was written by a later release of Stepwell.
    STATE_TOO_NEW = rejected("state_too_new", 409, Inspect, "Use the release of Stepwell that wrote it, or a later one.");
    /// The saved state is damaged, or could not be read or written.
    STATE_UNUSABLE = rejected("state_unusable", 500, Inspect,
        "Check the disk and the permissions; deleting .stepwell/state/ forgets recordings and phases, and keeps flows.");
}
