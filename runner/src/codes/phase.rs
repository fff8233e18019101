//! Flows with phases.

codes! {
    /// The flow's `schema_version` is newer than this release reads.
    SCHEMA_VERSION_UNSUPPORTED = rejected("schema_version_unsupported", 400, FixRequest,
        "Set `schema_version: 1`, or use a later release of Stepwell.");
    /// A flow with phases was given to something that runs plain flows, or a `decide` step stands
    /// outside a phase.
    PHASES_NOT_SUPPORTED = rejected("phases_not_supported", 400, FixRequest,
        "Run a flow with phases by itself, with `stepwell run`, which saves its progress in the project.");
    /// A `phase` command was given a flow that has `steps`.
    NO_PHASES = rejected("no_phases", 400, FixRequest, "Name a flow that has `phases`, or run this one with `stepwell run`.");
    /// The flow has no phase with this id.
    PHASE_UNKNOWN = rejected("phase_unknown", 400, FixRequest, "Use one of the admitted phase ids.");
    /// A rollback names a phase that the run has not reached.
    PHASE_NOT_REACHED = rejected("phase_not_reached", 409, FixRequest, "Roll back to the current phase or an earlier one.");
    /// No prerequisite of the flow names this type of decision.
    DECISION_UNKNOWN = rejected("decision_unknown", 400, FixRequest, "Use one of the admitted decision types.");
    /// The run has not reached the first phase whose prerequisites name this type of decision.
    DECISION_TOO_EARLY = rejected("decision_too_early", 409, FixRequest,
        "Advance to the phase that the message names, then decide.");
    /// The run has passed its last phase.
    RUN_COMPLETE = rejected("run_complete", 409, FixRequest,
        "Begin anew with `stepwell run FLOW --restart`, or go back with `stepwell phase rollback`.");
    /// Another process is driving this run.
    RUN_BUSY = rejected("run_busy", 409, Retry, "Wait for the other process, or start another run with `--run ID`.");
    /// The flow file was edited in a way that contradicts the saved run.
    RUN_CONFLICT = rejected("run_conflict", 409, FixRequest,
        "Undo the edit, roll back to a phase before it, or begin anew with `stepwell run FLOW --restart`.");
    /// A resumed run was given another `input` than the one that it began with.
    RUN_INPUT_CHANGED = rejected("run_input_changed", 409, FixRequest,
        "Leave out `--input` to resume, or pass `--restart` or another `--run ID`.");
    /// Cleanup has run, and may have undone what the run's finished steps set up.
    RUN_CLEANED = rejected("run_cleaned", 409, FixRequest,
        "Begin anew with `--restart`, or go on regardless with `--retry-step`.");
    /// An artifact lies outside the project, behind a link or on the protected list.
    ARTIFACT_REFUSED = rejected("artifact_refused", 403, FixRequest,
        "Name a path inside the project that passes through no link and is not protected.");
    /// An earlier process ended in the middle of this step.
    STEP_INTERRUPTED = step("step_interrupted", Error, Unknown, Inspect,
        "Check what the step did, then run the flow again with `--retry-step`.");
}
