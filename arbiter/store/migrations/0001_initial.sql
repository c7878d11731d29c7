-- Times are milliseconds since 1970, in the database's clock. Flags are 0 or 1.

-- A game and its settings, once for all the matches that share them.
CREATE TABLE setups (
    digest TEXT PRIMARY KEY,
    body TEXT NOT NULL
);

CREATE TABLE matches (
    number {serial},
    id TEXT NOT NULL UNIQUE,
    setup TEXT NOT NULL,
    terms TEXT NOT NULL,
    secret TEXT NOT NULL,
    commitment TEXT NOT NULL,
    no_spectators BIGINT NOT NULL,
    creator TEXT NOT NULL,
    -- A hash of the creator and its request_id.
    request TEXT,
    -- The same for matches that share a deal.
    deal TEXT,
    start_limit_ms BIGINT NOT NULL,
    -- JSON: [hash, seat] for each seat token and invitation code.
    tokens TEXT NOT NULL,
    created_ms BIGINT NOT NULL,
    driver TEXT NOT NULL,
    -- The rest is a summary for lists, as of this many inputs. Only the inputs are the truth.
    summarized BIGINT NOT NULL DEFAULT 0,
    state TEXT NOT NULL,
    claimed_seats TEXT,
    result TEXT,
    ended_ms BIGINT
);
CREATE UNIQUE INDEX matches_by_request ON matches (request) WHERE request IS NOT NULL;
CREATE INDEX matches_by_state ON matches (state, number);
CREATE INDEX matches_by_end ON matches (ended_ms) WHERE ended_ms IS NOT NULL;
CREATE INDEX unfinished_by_driver ON matches (driver) WHERE ended_ms IS NULL;
CREATE INDEX unfinished_by_deal ON matches (deal) WHERE ended_ms IS NULL AND deal IS NOT NULL;

-- The primary key is what keeps a match from forking. Clustered on it, a commit would write far more pages.
CREATE TABLE inputs (
    match_number BIGINT NOT NULL,
    position BIGINT NOT NULL,
    line TEXT NOT NULL,
    at_ms BIGINT NOT NULL,
    PRIMARY KEY (match_number, position)
);

-- Each player's unfinished matches.
CREATE TABLE owners (
    player_id TEXT NOT NULL,
    match_number BIGINT NOT NULL,
    PRIMARY KEY (player_id, match_number)
) {clustered};

CREATE TABLE leases (
    driver TEXT PRIMARY KEY,
    expires_ms BIGINT NOT NULL
);

CREATE TABLE players (
    number {serial},
    id TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    key_hash TEXT NOT NULL,
    request TEXT UNIQUE,
    guest BIGINT NOT NULL,
    revoked BIGINT NOT NULL DEFAULT 0,
    created_ms BIGINT NOT NULL
);
CREATE INDEX listed_players ON players (number) WHERE guest = 0;
CREATE INDEX guests_by_age ON players (created_ms) WHERE guest = 1;

-- Those who wait for a quick match.
CREATE TABLE tickets (
    number {serial},
    pool TEXT NOT NULL,
    name TEXT NOT NULL,
    player_id TEXT NOT NULL,
    token_hash TEXT NOT NULL,
    expires_ms BIGINT NOT NULL,
    match_id TEXT,
    seat BIGINT
);
CREATE INDEX tickets_by_pool ON tickets (pool, number);

CREATE TABLE tournaments (
    number {serial},
    id TEXT NOT NULL UNIQUE,
    -- A hash of the creator and its request_id, and one of all that the request asked for.
    request TEXT UNIQUE,
    fingerprint TEXT NOT NULL,
    setup TEXT NOT NULL,
    terms TEXT NOT NULL,
    secret TEXT NOT NULL,
    -- JSON: [name, kind, source] for each.
    entrants TEXT NOT NULL,
    state TEXT NOT NULL,
    -- Rises with each change that callers can see.
    revision BIGINT NOT NULL DEFAULT 1,
    driver TEXT NOT NULL DEFAULT '',
    -- Rises with each write of a driver, which must name it.
    step BIGINT NOT NULL DEFAULT 0,
    set_aside BIGINT NOT NULL DEFAULT 0,
    created_ms BIGINT NOT NULL,
    ended_ms BIGINT,
    -- JSON, worked out from the fixtures' results.
    report TEXT NOT NULL DEFAULT ''
);
CREATE INDEX tournaments_by_state ON tournaments (state, number);
CREATE INDEX tournaments_by_end ON tournaments (ended_ms);

-- A tournament's matches. Each is written here before it is created, under this request.
CREATE TABLE fixtures (
    number {serial},
    tournament BIGINT NOT NULL,
    table_number BIGINT NOT NULL,
    match_index BIGINT NOT NULL,
    -- JSON: the entrant in each seat.
    seating TEXT NOT NULL,
    request TEXT NOT NULL UNIQUE,
    -- JSON, with the match's id. It is written once, and outlives the match.
    result TEXT
);
CREATE INDEX fixtures_by_tournament ON fixtures (tournament, number);
CREATE INDEX uncounted_fixtures ON fixtures (tournament) WHERE result IS NULL;
