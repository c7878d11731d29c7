-- checksums.py has the recipes, and backfill_checksums.py applies them to what was stored before.

-- Of the columns that are set at creation, and the tokens.
ALTER TABLE matches ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0;
ALTER TABLE matches ADD COLUMN summary_checksum BIGINT NOT NULL DEFAULT 0;
ALTER TABLE matches ADD COLUMN seats_checksum BIGINT NOT NULL DEFAULT 0;

-- In this order, a row takes no more room in PostgreSQL than it did with no checksum.
ALTER TABLE inputs RENAME TO unchecked_inputs;
CREATE TABLE inputs (
    match_number BIGINT NOT NULL,
    at_ms BIGINT NOT NULL,
    position INTEGER NOT NULL,
    checksum INTEGER NOT NULL,
    line TEXT NOT NULL,
    {packed}
    PRIMARY KEY (match_number, position)
);

-- tallies.py explains these two.
CREATE TABLE tallies (
    place {rising},
    -- Each input's match number and position, all separated by spaces.
    positions TEXT NOT NULL,
    checksum TEXT NOT NULL
);
CREATE TABLE input_counts (
    match_number BIGINT PRIMARY KEY,
    inputs BIGINT NOT NULL
) {clustered};
