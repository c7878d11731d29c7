ALTER TABLE matches ADD COLUMN rating_pool TEXT NOT NULL DEFAULT '';
ALTER TABLE matches ADD COLUMN owned_cards_only BIGINT NOT NULL DEFAULT 0;

-- A player has a row from its first counted match in a pool. The main pool's name is empty.
-- backfill_ratings.py then rates the old results again.
ALTER TABLE ratings RENAME TO ratings_before_pools;
CREATE TABLE ratings (
    player_id TEXT NOT NULL,
    game TEXT NOT NULL,
    -- mu, sigma and score are in billionths.
    mu BIGINT NOT NULL,
    sigma BIGINT NOT NULL,
    matches BIGINT NOT NULL,
    -- What orders the leaderboard. NULL keeps a revoked player off it.
    score BIGINT,
    pool TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (player_id, game, pool)
) {clustered};
INSERT INTO ratings SELECT *, '' FROM ratings_before_pools;
DROP TABLE ratings_before_pools;
CREATE INDEX leaderboards ON ratings (game, pool, score, player_id);

-- Each named pool, from its first counted result.
CREATE TABLE rating_pools (
    number {serial},
    game TEXT NOT NULL,
    name TEXT NOT NULL,
    created_ms BIGINT NOT NULL,
    UNIQUE (game, name)
);
CREATE INDEX rating_pools_by_game ON rating_pools (game, number);

-- What a player owns at a game, in the game's own text.
CREATE TABLE collections (
    player_id TEXT NOT NULL,
    game TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (player_id, game)
);
