"""Saves a ladder's matches as signed records, with a folder for each pairing."""

from collections.abc import Collection
from pathlib import Path

from arbiter.match.record import record_of
from arbiter.offline.ladder.ladder import Ladder
from arbiter.reports.ladder.private_pages import file_stem
from arbiter.reports.replay.page import published_record
from arbiter.text.files import replace_text
from arbiter.tournament.schedule import Schedule


def write_records(folder: Path, ladder: Ladder, schedule: Schedule, names: Collection[str]) -> int:
    """Those of the named bots, or with "all" everyone's. Returns how many there are."""
    state, count = ladder.state, 0
    stems = [
        file_stem(name) + (f".{len(versions)}" if (versions := state.versions(name)) else "")
        for name in schedule.plan.names
    ]
    for pairing in schedule.pairings:
        if "all" in names or any(schedule.plan.names[entrant] in names for entrant in pairing.entrants):
            within = folder / (f"final-{state.final}" if state.final else "")
            within /= "-vs-".join(sorted(stems[entrant] for entrant in pairing.entrants))
            within.mkdir(parents=True, exist_ok=True)
            for number, referee in enumerate(
                ladder.replays(schedule, pairing.number, range(pairing.played)), 1
            ):
                replace_text(
                    within / f"{number}.json", published_record(record_of(referee), state.store.signing_key)
                )
            count += pairing.played
    return count
