"""A report with its entrants' names, as it is shown. docs/tournaments.md lists the keys of its JSON."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Final

from arbiter.entrants.misconduct import gist_of
from arbiter.reports.tournament.verdict import verdict_of
from arbiter.text.cells import spreadsheet
from arbiter.tournament.plan import Plan
from arbiter.tournament.report import EntrantFaults, Estimate, FaultExample, FaultKind, Report, Standing
from arbiter.tournament.results import Cause, Thinking

FORMAT_VERSION: Final = 1


@dataclass(frozen=True)
class NamedReport:
    # Its JSON. That is the same bytes for the same seed and deterministic bots, so what varies is beside it.
    data: dict[str, Any]
    # By name. A server tournament has neither.
    thinking: dict[str, Thinking] = field(default_factory=dict)
    output: dict[str, str] = field(default_factory=dict)
    # A server tournament's name, and a sentence if it has not been played to its end.
    title: str = ""
    notice: str = ""
    # What verifies the records in its folder, if it has one.
    public_key: str = ""


def with_names(
    report: Report,
    plan: Plan,
    game: str,
    seed: str | None = None,
    output: Mapping[int, str] = {},
    rerun: Callable[[str], str | None] = lambda _: None,
    broken: Mapping[str, str] = {},
) -> NamedReport:
    """`rerun` gives the command that plays a match again, and `broken` the entries that cannot play."""
    names = plan.names
    comparison = {"name": names[report.compared[0]], "opponent": names[report.compared[1]]}
    data = {
        "format_version": FORMAT_VERSION,
        "game": game,
        "system": plan.system,
        "seats": plan.seats,
        "seed": seed,
        "matches": report.matches,
        "duplicate_matches": report.duplicate_matches,
        "actions": report.actions,
        "verdict": verdict_of(report, plan),
        "winners": [names[entrant] for entrant in report.winners],
        "comparison": comparison | _interval("elo", report.lead),
        "sprt": report.sprt and vars(plan.sprt) | vars(report.sprt),
        "standings": [_standing(row, plan) for row in report.standings],
        "cross_table": {
            names[row.entrant]: {names[other]: vars(tally) for other, tally in sorted(row.against.items())}
            for row in report.standings
        },
        "rounds": [
            [
                {
                    "names": [names[entrant] for entrant in bout.entrants],
                    "wins": list(bout.wins),
                    "winner": None if bout.winner is None else names[bout.winner],
                }
                for bout in bouts
            ]
            for bouts in report.rounds
        ],
        "faults": [_faults(faults, names[faults.entrant], rerun) for faults in report.faults],
        "broken": [{"name": name, "error": error} for name, error in broken.items()],
    }
    if report.lead_without_luck:
        data["luck_adjusted"] = comparison | _interval("elo", report.lead_without_luck)
    thinking = {names[row.entrant]: row.thinking for row in report.standings}
    printed = {names[entrant]: text for entrant, text in sorted(output.items()) if text}
    return NamedReport(data, thinking, printed)


def as_json(report: NamedReport) -> str:
    return json.dumps(report.data, indent=2, allow_nan=False) + "\n"


def as_csv(report: NamedReport) -> str:
    """The standings, and then the entries that cannot play."""
    rows = report.data["standings"]
    broken = [{"name": each["name"], "cannot_play": summary_of(each)} for each in report.data["broken"]]
    return spreadsheet([*(rows[0] if rows else ["name"]), "cannot_play"], rows + broken)


def summary_of(broken: Mapping[str, str]) -> str:
    return broken.get("summary") or gist_of(broken["error"])


def _interval(key: str, estimate: Estimate) -> dict[str, float]:
    return dict(zip((key, f"{key}_low", f"{key}_high"), estimate.rounded(), strict=True))


def _standing(row: Standing, plan: Plan) -> dict[str, Any]:
    entrant, rating = plan.entrants[row.entrant], _interval("rating", row.rating)
    return {
        "rank": row.rank,
        "name": entrant.name,
        "kind": entrant.kind,
        "matches": row.matches,
        "wins": row.wins,
        "draws": row.draws,
        "losses": row.losses,
        "forfeits": row.forfeits,
        "unrated": row.unrated,
        **(rating if row.rank else dict.fromkeys(rating)),
        **(row.swiss._asdict() if row.swiss else {}),
        "too_close": row.too_close,
        "more_matches": row.more_matches,
    }


def _faults(faults: EntrantFaults, name: str, rerun: Callable[[str], str | None]) -> dict[str, Any]:
    def shown(example: FaultExample) -> dict[str, Any]:
        return {
            "match_key": example.match_key,
            "seat": example.seat,
            "detail": example.detail,
            "output": example.output,
            "reproduce": None if faults.cause is Cause.WITHDRAWN else rerun(example.match_key),
            **({"match_id": example.match_id} if example.match_id else {}),
        }

    kinds = faults.kinds or [FaultKind("", faults.matches, faults.examples[0])]
    return {
        "name": name,
        "cause": faults.cause,
        "matches": faults.matches,
        "examples": list(map(shown, faults.examples)),
        "kinds": [{"summary": kind.summary, "matches": kind.matches, **shown(kind.first)} for kind in kinds],
    }
