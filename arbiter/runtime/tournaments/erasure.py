"""Takes a deleted player's name out of a server tournament. Its entrant goes by the player's id instead."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from arbiter.runtime.tournaments.matches import fixture_of
from arbiter.store.erasure import DAMAGE
from arbiter.store.tournaments import StoredFixture, StoredTournament
from arbiter.tournament.hosted import dump_entrants, load_entrants


def without_name(row: StoredTournament, player_id: str) -> StoredTournament:
    """The step moves on, so that a driver that has the name in memory must read the tournament again."""
    with suppress(*DAMAGE):
        entrants = load_entrants(row.entrants)
        [own] = [entrant for entrant in entrants if entrant.source == player_id]
        if own.name.rstrip("'") != player_id:
            name = player_id
            # Another entrant may have taken the id as its name.
            while any(entrant.name == name for entrant in entrants):
                name += "'"
            renamed = [replace(own, name=name) if entrant is own else entrant for entrant in entrants]
            return replace(row, entrants=dump_entrants(renamed), step=row.step + 1)
    return row


def seats_of_entrant(
    row: StoredTournament, fixtures: Sequence[StoredFixture], player_id: str
) -> dict[str, list[int]]:
    """By match id, for the fixtures that the player is in and that have a match."""
    found: dict[str, list[int]] = {}
    with suppress(*DAMAGE):
        own = [entrant.source for entrant in load_entrants(row.entrants)].index(player_id)
        for fixture in fixtures:
            if fixture.match_id and own in (seating := fixture_of(fixture).entrants):
                found[fixture.match_id] = [seat for seat, entrant in enumerate(seating) if entrant == own]
    return found
