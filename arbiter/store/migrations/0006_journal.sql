-- SQLite only. sqlite/journal.py and sqlite/packing.py explain both parts. No stored row needs to change.

-- The latest commits' inputs, in one row for each commit.
CREATE TABLE journal (
    -- Rises by the count of inputs in the row before.
    place INTEGER PRIMARY KEY,
    -- A line for each input: its match's number, a space, and its text as in input_text.py.
    entries BLOB NOT NULL
);

-- The text of earlier inputs that have no row of their own, compressed with zlib.
ALTER TABLE inputs ADD COLUMN earlier BLOB;
