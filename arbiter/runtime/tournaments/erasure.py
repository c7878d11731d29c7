"""Takes a deleted player's name out of a server tournament. Its entrant goes by the player's id instead."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Final

from arbiter.runtime.tournaments.matches import fixture_of
from arbiter.runtime.tournaments.terms import dump_entrants, load_entrants
from arbiter.store.erasure import DAMAGE
from arbiter.store.tournaments import StoredFixture, StoredTournament
from arbiter.tournament.report.verdict import renamed_verdict

# The keys of a report whose values are entrants' names.
_NAME_KEYS: Final = ("name", "names", "opponent", "winner")


def without_name(row: StoredTournament, player_id: str) -> StoredTournament:
    """The step moves on, so that a driver that has the name in memory must read the tournament again."""
    with suppress(*DAMAGE):
        entrants = load_entrants(row.entrants)
        names = {entrant.name: entrant.name for entrant in entrants}
        [own] = [entrant for entrant in entrants if entrant.source == player_id]
        if own.name.rstrip("'") != player_id:
            names[own.name] = player_id
            # Another entrant may have taken the id as its name.
            while names[own.name] in names:
                names[own.name] += "'"
            return replace(
                row,
                entrants=dump_entrants([replace(each, name=names[each.name]) for each in entrants]),
                report=row.report and json.dumps(_renamed_report(json.loads(row.report), names)),
                step=row.step + 1,
            )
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


def _renamed_report(report: dict[str, Any], names: dict[str, str]) -> dict[str, Any]:
    def renamed(value: Any, key: str = "") -> Any:
        if isinstance(value, dict):
            return {key: renamed(part, key) for key, part in value.items()}
        if isinstance(value, list):
            return [renamed(part, key) for part in value]
        return names.get(value, value) if key in _NAME_KEYS else value

    return {
        **renamed(report),
        "verdict": renamed_verdict(report["verdict"], names),
        "cross_table": {
            names[name]: {names[opponent]: tally for opponent, tally in row.items()}
            for name, row in report["cross_table"].items()
        },
    }
