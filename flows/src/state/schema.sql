-- JSON that is said to be sealed has the names of secrets in place of their values; see seal.rs.

CREATE TABLE IF NOT EXISTS recordings (
    -- The flow's path, relative to the project if it lies there.
    flow TEXT PRIMARY KEY,
    -- 0 once it is finished. Its steps are kept, so that it can be taken up again.
    is_open INTEGER NOT NULL,
    -- What {{input:...}} reads, as JSON with its secrets masked; and sealed, if masking cannot be reversed.
    input_masked TEXT NOT NULL,
    input_real TEXT
) STRICT;

CREATE TABLE IF NOT EXISTS recorded_steps (
    id INTEGER PRIMARY KEY,
    flow TEXT NOT NULL REFERENCES recordings ON DELETE CASCADE,
    -- The step as one line of YAML.
    step TEXT NOT NULL,
    -- The keys that it laid over the document, stored as the input is.
    keys_masked TEXT NOT NULL,
    keys_real TEXT,
    -- Set while the file is being changed: the row stands only if the file has this many such steps.
    stands_if_copies INTEGER
) STRICT;

-- In the tables of phases, `run` is the flow's path and the run's id.
CREATE TABLE IF NOT EXISTS phase_runs (
    run TEXT PRIMARY KEY,
    -- Sealed.
    input TEXT,
    -- Whether cleanup has passed since the run passed its last phase.
    cleaned INTEGER NOT NULL DEFAULT 0,
    -- The target of a rollback whose artifacts may not all be deleted yet.
    rolling_back_to TEXT,
    -- Whether a cleanup may have undone what finished steps set up.
    undone INTEGER NOT NULL DEFAULT 0
);

-- A phase has a row once something has happened in it.
CREATE TABLE IF NOT EXISTS phase_progress (
    run TEXT NOT NULL,
    phase TEXT NOT NULL,
    position INTEGER NOT NULL,
    passed INTEGER NOT NULL DEFAULT 0,
    has_skipped INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (run, phase)
);

-- `scope` is empty for the flow's own document. The rows of any other last until the step that opened it has finished.
CREATE TABLE IF NOT EXISTS phase_steps (
    run TEXT NOT NULL,
    phase TEXT NOT NULL,
    scope TEXT NOT NULL,
    -- Counted from the phase's first step, with nested steps laid out in line.
    position INTEGER NOT NULL,
    digest TEXT NOT NULL,
    finished INTEGER NOT NULL,
    PRIMARY KEY (run, phase, scope, position),
    FOREIGN KEY (run, phase) REFERENCES phase_progress ON DELETE CASCADE
);

-- The top-level keys that a phase laid over a document, in the order of their rowids. Both are sealed.
CREATE TABLE IF NOT EXISTS phase_keys (
    id INTEGER PRIMARY KEY,
    run TEXT NOT NULL,
    phase TEXT NOT NULL,
    scope TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    UNIQUE (run, phase, scope, key),
    FOREIGN KEY (run, phase) REFERENCES phase_progress ON DELETE CASCADE
);

CREATE TABLE IF NOT EXISTS phase_decisions (
    id INTEGER PRIMARY KEY,
    run TEXT NOT NULL,
    phase TEXT NOT NULL,
    type TEXT NOT NULL,
    subject TEXT,
    note TEXT,
    reviewer TEXT,
    decided_at TEXT NOT NULL,
    withdrawn_at TEXT,
    -- For an approval, a JSON map from each path that it covers to a digest of what lay there.
    artifacts TEXT,
    withdrawn_because TEXT
);
CREATE INDEX IF NOT EXISTS phase_decisions_of_run ON phase_decisions (run);

-- It has a row while a phase's steps are running, and after their process has died.
CREATE TABLE IF NOT EXISTS phase_turns (
    run TEXT PRIMARY KEY,
    phase TEXT NOT NULL,
    -- When its process last saved anything, in nanoseconds since 1970.
    last_alive INTEGER NOT NULL
);

-- What lies under the run's artifacts.
CREATE TABLE IF NOT EXISTS phase_files (
    run TEXT NOT NULL,
    path BLOB NOT NULL,
    -- The phase that made it, or NULL if the run did not.
    made_by TEXT,
    -- Its size, times and inode, which spare reading it again.
    stamp TEXT NOT NULL,
    -- A digest of what the run left in it. It is NULL for a folder, and once something else has changed the file.
    content TEXT,
    PRIMARY KEY (run, path)
) WITHOUT ROWID;

-- What scripts have passed to `mask`, which a later process must mask too. `owner` is a run or a recording.
CREATE TABLE IF NOT EXISTS masked_values (
    owner TEXT NOT NULL,
    -- A sealed JSON string.
    value TEXT NOT NULL,
    UNIQUE (owner, value)
);
