//! The command line.

codes! {
    /// The command line names no command, or one that does not exist.
    UNKNOWN_COMMAND = rejected("unknown_command", 400, FixRequest, "Use one of the commands that `--help` lists.");
    /// A flag or an argument is not one that the command takes.
    UNKNOWN_FLAG = rejected("unknown_flag", 400, FixRequest, "Use one of the flags that the command's `--help` lists.");
    /// A required argument, or a flag's value, is absent.
    MISSING_ARGUMENT = rejected("missing_argument", 400, FixRequest, "Add the argument that the message names.");
    /// A flag has a value of the wrong form, or cannot be used with another that was given.
    FLAG_INVALID = rejected("flag_invalid", 400, FixRequest, "Change the flag as the message says.");
    /// No flow has a tag that was asked for, or the tags leave no flow to run.
    NOTHING_SELECTED = rejected("nothing_selected", 400, FixRequest, "Use a tag that one of the flows has.");
    /// `compare` was given a flow that has phases, or whose script steps all name their own
    /// backend.
    NOT_COMPARABLE = rejected("not_comparable", 400, FixRequest,
        "Compare a flow without phases that has a script step with no `backend`.");
    /// A run met more than a tape can hold. It ran to its end, and the tape has its beginning.
    TAPE_FULL = rejected("tape_full", 400, Inspect, "Tape fewer flows at once, or have them move less data.");
}
