"""A tournament's result as plain data, which is also its JSON. docs/tournaments.md lists the keys."""

import csv
import io
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Final

from arbiter.text.cells import guard_cell
from arbiter.tournament.fixtures import Fixture
from arbiter.tournament.pairing import FAULT_EXAMPLES
from arbiter.tournament.plan import Plan
from arbiter.tournament.report.ratings import Estimate
from arbiter.tournament.report.standings import Bout, Standing, summarize
from arbiter.tournament.report.verdict import verdict_of
from arbiter.tournament.results import Cause, Thinking
from arbiter.tournament.schedule import Schedule
from arbiter.tournament.sequential import SequentialTest

RESULT_VERSION: Final = 1


@dataclass(frozen=True)
class Outcome:
    # The same bytes for the same seed and deterministic bots, so what varies is kept beside it.
    result: dict[str, Any]
    # By name. A server tournament has neither.
    thinking: dict[str, Thinking]
    output: dict[str, str]


def outcome_of(
    schedule: Schedule,
    game: str,
    seed: str = "",
    output: Mapping[int, str] = {},
    rerun: Callable[[Fixture], str] = lambda _: "",
    anchor: int | None = None,
) -> Outcome:
    """`rerun` gives the command that plays one match again. The entrant `anchor` is rated 0."""
    plan, summary = schedule.plan, summarize(schedule, anchor)
    names = [entrant.name for entrant in plan.entrants]
    first, second = summary.compared
    comparison = {"name": first.name, "opponent": second.name}
    result = {
        "format_version": RESULT_VERSION,
        "game": game,
        "system": plan.system,
        "seats": plan.seats,
        "seed": seed,
        "matches": summary.matches,
        "duplicate_matches": sum(
            pairing.played for pairing in schedule.pairings if pairing.fixtures.duplicate
        ),
        "actions": summary.actions,
        "verdict": verdict_of(summary),
        "comparison": comparison | _interval("elo", summary.lead),
        "sprt": _test(summary.test) if summary.test else None,
        "standings": [_standing(rank, row, plan) for rank, row in enumerate(summary.standings, 1)],
        "cross_table": {
            row.name: {names[opponent]: vars(tally) for opponent, tally in sorted(row.against.items())}
            for row in summary.standings
        },
        "rounds": [[_bout(bout, names) for bout in bouts] for bouts in summary.rounds],
        "faults": [
            _faults(schedule, row, cause, rerun)
            for row in summary.standings
            for cause in Cause
            if row.faults[cause]
        ],
    }
    if summary.lead_without_luck:
        result["luck_adjusted"] = comparison | _interval("elo", summary.lead_without_luck)
    thinking = {row.name: row.thinking for row in summary.standings}
    return Outcome(
        result, thinking, {names[entrant]: text for entrant, text in sorted(output.items()) if text}
    )


def as_json(outcome: Outcome) -> str:
    return json.dumps(outcome.result, indent=2, allow_nan=False) + "\n"


def as_csv(outcome: Outcome) -> str:
    """The standings."""
    rows, text = outcome.result["standings"], io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]), lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: guard_cell(value) for key, value in row.items()} for row in rows)
    return text.getvalue()


def _interval(key: str, estimate: Estimate) -> dict[str, float]:
    figures = {key: estimate.elo, f"{key}_low": estimate.low, f"{key}_high": estimate.high}
    # Adding 0.0 turns -0.0 into 0.0.
    return {name: round(figure, 2) + 0.0 for name, figure in figures.items()}


def _standing(rank: int, row: Standing, plan: Plan) -> dict[str, Any]:
    return {
        "rank": rank,
        "name": row.name,
        "kind": plan.entrants[row.entrant].kind,
        "matches": row.matches,
        "wins": row.wins,
        "draws": row.draws,
        "losses": row.losses,
        "forfeits": row.faults.total(),
        **_interval("rating", row.rating),
        **(row.swiss._asdict() if row.swiss else {}),
    }


def _bout(bout: Bout, names: list[str]) -> dict[str, Any]:
    return {
        "names": [names[entrant] for entrant in bout.entrants],
        "wins": list(bout.wins),
        "winner": None if bout.winner is None else names[bout.winner],
    }


def _test(test: SequentialTest) -> dict[str, Any]:
    figures = {"llr": test.ratio, "llr_low": test.lower, "llr_high": test.upper}
    return {
        **vars(test.sprt),
        **{name: round(figure, 3) + 0.0 for name, figure in figures.items()},
        "finding": test.finding,
    }


def _faults(
    schedule: Schedule, row: Standing, cause: Cause, rerun: Callable[[Fixture], str]
) -> dict[str, Any]:
    found = [
        (pairing.fixtures.at(fault.match), fault)
        for pairing in schedule.pairings
        if row.entrant in pairing.entrants
        for fault in pairing.faults
        if fault.entrant == row.entrant and fault.cause is cause
    ]
    return {
        "name": row.name,
        "cause": cause,
        "matches": row.faults[cause],
        "examples": [
            {
                "match_key": fixture.key,
                "seat": fixture.entrants.index(row.entrant),
                "detail": fault.detail,
                "output": fault.output,
                "reproduce": None if cause is Cause.WITHDRAWN else rerun(fixture),
            }
            for fixture, fault in found[: 1 if cause is Cause.WITHDRAWN else FAULT_EXAMPLES]
        ],
    }
