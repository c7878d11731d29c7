-- The player's id in the operator's own sign-in.
ALTER TABLE players ADD COLUMN external_id TEXT;
CREATE UNIQUE INDEX players_by_external_id ON players (external_id) WHERE external_id IS NOT NULL;
-- Its name is no longer the one that its request gave.
ALTER TABLE players ADD COLUMN renamed BIGINT NOT NULL DEFAULT 0;

CREATE TABLE player_keys (
    player_id TEXT NOT NULL,
    hash TEXT NOT NULL,
    -- It came with the player, so a repeat of that request replaces it.
    original BIGINT NOT NULL,
    created_ms BIGINT NOT NULL,
    -- 0 once the key is revoked, and 10^15 if it has no lifetime.
    expires_ms BIGINT NOT NULL,
    PRIMARY KEY (player_id, hash)
) {clustered};
INSERT INTO player_keys SELECT id, key_hash, 1, created_ms, 1000000000000000 FROM players WHERE revoked = 0;
ALTER TABLE players DROP COLUMN key_hash;

CREATE TABLE deleted_players (
    id TEXT PRIMARY KEY,
    -- When to make the last search for the player's name. NULL once that is done.
    due_ms BIGINT
);
CREATE INDEX unfinished_deletions ON deleted_players (due_ms) WHERE due_ms IS NOT NULL;

-- When a deleted player's name was last taken out of the match. Its terms no longer give its commitment.
ALTER TABLE matches ADD COLUMN erased_ms BIGINT;
CREATE INDEX matches_by_erasure ON matches (erased_ms) WHERE erased_ms IS NOT NULL;
