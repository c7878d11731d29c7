-- A tournament keeps each round's pairings, and its report goes by entrant number and holds no name.

-- JSON: for each round, the entrants of each pairing. One entrant alone has a bye.
ALTER TABLE tournaments ADD COLUMN draws TEXT NOT NULL DEFAULT '[]';
-- When its revision last rose.
ALTER TABLE tournaments ADD COLUMN changed_ms BIGINT NOT NULL DEFAULT 0;
ALTER TABLE fixtures RENAME COLUMN table_number TO pairing;

-- These fingerprints were of terms in another form, and the requests are not there to hash again.
UPDATE tournaments SET fingerprint = '';
