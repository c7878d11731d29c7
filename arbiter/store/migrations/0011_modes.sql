CREATE TABLE modes (
    name TEXT PRIMARY KEY,
    setup_digest TEXT NOT NULL,
    -- JSON: the rest of the mode.
    terms TEXT NOT NULL
);
ALTER TABLE matches ADD COLUMN mode TEXT NOT NULL DEFAULT '';

-- The id of the player's last rated quick match.
ALTER TABLE players ADD COLUMN last_rated_match TEXT NOT NULL DEFAULT '';

ALTER TABLE tickets RENAME COLUMN pool TO queue;
ALTER TABLE tickets ADD COLUMN joins BIGINT NOT NULL DEFAULT 0;
