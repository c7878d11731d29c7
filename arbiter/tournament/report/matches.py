"""Every match of a tournament as a row of CSV."""

import csv
from collections import defaultdict
from collections.abc import Iterable
from typing import TextIO

from arbiter.text.cells import guard_cell
from arbiter.tournament.results import DRAW, VOID, Results
from arbiter.tournament.schedule import Schedule


def write_matches(schedule: Schedule, jobs: Iterable[Results], file: TextIO) -> None:
    """`jobs` are all the schedule's results, in the order of the rows. Only matches that count get one."""
    names = [entrant.name for entrant in schedule.plan.entrants]
    cells = [guard_cell(name) for name in names]
    seats = [f"seat_{seat}" for seat in range(schedule.plan.seats)]
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["match_key", "pairing", "deal", *seats, "result", "winner", "actions", "forfeits"])
    for results in jobs:
        pairing, forfeits = schedule.pairings[results.pairing], defaultdict(list)
        for fault in results.faults:
            forfeits[fault.match].append(f"{names[fault.entrant]}: {fault.cause}")
        for index, actions in zip(range(results.first, pairing.played), results.actions, strict=False):
            fixture, winner = pairing.fixtures.at(index), pairing.winners[index]
            seated = [cells[entrant] for entrant in fixture.entrants]
            result = {DRAW: ("draw", ""), VOID: ("unrated", "")}.get(winner) or ("win", seated[winner])
            faults = guard_cell("; ".join(forfeits.get(index, ())))
            writer.writerow(
                [fixture.key, pairing.number + 1, fixture.deal + 1, *seated, *result, actions, faults]
            )
