-- The invited seats that are addressed to a player. They are no part of a match's terms.
CREATE TABLE invitations (
    match_number BIGINT NOT NULL,
    seat BIGINT NOT NULL,
    player_id TEXT NOT NULL,
    sender_id TEXT NOT NULL,
    -- The id of the match that this one repeats, or empty.
    rematch_of TEXT NOT NULL,
    -- 0 once the match's summary shows that the seat is taken, or that the match is over.
    is_open BIGINT NOT NULL DEFAULT 1,
    PRIMARY KEY (match_number, seat)
) {clustered};
CREATE INDEX invitations_by_player ON invitations (player_id, is_open, match_number);
CREATE INDEX open_invitations_by_sender ON invitations (sender_id, player_id) WHERE is_open = 1;

-- The seats that have a stream open on a replica. A row counts only while that replica's lease does.
CREATE TABLE presence (
    match_id TEXT NOT NULL,
    replica TEXT NOT NULL,
    -- Their numbers, separated by spaces.
    seats TEXT NOT NULL,
    PRIMARY KEY (match_id, replica)
) {clustered};
