"""Every match of a tournament as a row of CSV."""

import csv
from collections import defaultdict
from collections.abc import Iterable
from typing import TextIO

from arbiter.text.cells import guard_cell
from arbiter.tournament.results import DRAW, VOID, ResultBatch
from arbiter.tournament.schedule import Schedule


def write_matches(schedule: Schedule, jobs: Iterable[ResultBatch], file: TextIO) -> None:
    """`jobs` are all the schedule's results, in the order of the rows. Only matches that count get one."""
    names = [entrant.name for entrant in schedule.plan.entrants]
    cells = [guard_cell(name) for name in names]
    seats = [f"seat_{seat}" for seat in range(schedule.plan.seats)]
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["match_key", "pairing", "deal_number", *seats, "result", "winner", "actions", "faults"])
    for results in jobs:
        pairing, faults = schedule.pairings[results.pairing], defaultdict(list)
        for fault in results.faults:
            faults[fault.match].append(f"{names[fault.entrant]}: {fault.cause}")
        for index, actions in zip(range(results.first, pairing.played), results.actions, strict=False):
            fixture, winner = pairing.fixtures.at(index), pairing.winners[index]
            seated = [cells[entrant] for entrant in fixture.entrants]
            result = {DRAW: ("draw", ""), VOID: ("unrated", "")}.get(winner) or ("win", seated[winner])
            told = guard_cell("; ".join(faults.get(index, ())))
            writer.writerow(
                [fixture.key, pairing.number + 1, fixture.deal + 1, *seated, *result, actions, told]
            )
