-- backfill.py fills in all of this for the matches that were there already.

-- A replica of release 1.0 would create and end matches without what follows. These names stop it.
ALTER TABLE matches RENAME COLUMN setup TO setup_digest;
ALTER TABLE matches RENAME COLUMN summarized TO summarized_inputs;

-- A catalog, once for all the setups that have it. Their bodies hold its digest in its place.
CREATE TABLE catalogs (
    digest TEXT PRIMARY KEY,
    body TEXT NOT NULL
);
ALTER TABLE setups ADD COLUMN catalog_digest TEXT;
CREATE INDEX setups_by_catalog ON setups (catalog_digest);

ALTER TABLE matches ADD COLUMN game TEXT NOT NULL DEFAULT '';
ALTER TABLE matches ADD COLUMN origin TEXT NOT NULL DEFAULT '';
-- A JSON object.
ALTER TABLE matches ADD COLUMN labels TEXT NOT NULL DEFAULT '{{}}';
-- When the summary's last input was stored. The match ended then, and ended_ms is when its summary said so.
ALTER TABLE matches ADD COLUMN last_input_ms BIGINT;
-- Its place in the results feed, from the commit that sets ended_ms.
ALTER TABLE matches ADD COLUMN feed_position BIGINT;
CREATE INDEX matches_by_game ON matches (game, number);
CREATE UNIQUE INDEX matches_in_feed ON matches (feed_position) WHERE feed_position IS NOT NULL;

-- The two ends of the results feed. It has one row, once a match has ended.
CREATE TABLE feed (
    one BIGINT PRIMARY KEY,
    newest BIGINT NOT NULL,
    -- The feed_position and ended_ms of the newest result that retention has deleted.
    deleted BIGINT NOT NULL DEFAULT 0,
    deleted_ms BIGINT NOT NULL DEFAULT 0
);

-- What history finds a match by: each of its players, and each of its labels.
CREATE TABLE tags (
    tag TEXT NOT NULL,
    match_number BIGINT NOT NULL,
    PRIMARY KEY (tag, match_number)
) {clustered};
CREATE INDEX tags_by_match ON tags (match_number);

CREATE UNIQUE INDEX tickets_by_token ON tickets (token_hash);
