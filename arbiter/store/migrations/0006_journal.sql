-- SQLite only. sqlite/journal.py and sqlite/packing.py explain both parts. No stored row needs to change.

-- The latest commits' inputs, in one row for each commit.
CREATE TABLE journal (
    -- Rises by the count of inputs in the row before.
    place INTEGER PRIMARY KEY,
    at_ms BIGINT NOT NULL,
    -- A line for each input: its match's number, its position and its own line, separated by spaces.
    entries TEXT NOT NULL
);

-- The inputs just before this one that have no row of their own, compressed.
ALTER TABLE inputs ADD COLUMN earlier BLOB;
