ALTER TABLE matches ADD COLUMN rated BIGINT NOT NULL DEFAULT 0;
-- Set from a rated match's creation until the commit that counts its result.
ALTER TABLE matches ADD COLUMN rating_due BIGINT NOT NULL DEFAULT 0;
CREATE INDEX matches_to_rate ON matches (rating_due, feed_position)
    WHERE rating_due > 0 AND feed_position IS NOT NULL;

-- A player has a row from its first counted match of the game. mu, sigma and score are in billionths.
CREATE TABLE ratings (
    player_id TEXT NOT NULL,
    game TEXT NOT NULL,
    mu BIGINT NOT NULL,
    sigma BIGINT NOT NULL,
    matches BIGINT NOT NULL,
    -- What orders the leaderboard. NULL keeps a revoked player off it.
    score BIGINT,
    PRIMARY KEY (player_id, game)
) {clustered};
CREATE INDEX leaderboards ON ratings (game, score, player_id);

ALTER TABLE tickets ADD COLUMN created_ms BIGINT NOT NULL DEFAULT 0;
