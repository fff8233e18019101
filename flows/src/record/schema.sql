CREATE TABLE IF NOT EXISTS recordings (
    -- The flow's path, relative to the project if it lies there.
    flow TEXT PRIMARY KEY,
    -- 0 once it is finished. Its steps are kept, so that it can be taken up again.
    is_open INTEGER NOT NULL,
    -- What {{input:...}} reads, as JSON with its secrets masked; and as it was, if masking cannot be reversed.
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
