"""A ladder's result as plain data, which is also its JSON. docs/competitions.md lists the keys."""

from typing import Any, Final

from arbiter.offline.ladder.ladder import ANCHOR, Ladder
from arbiter.offline.ladder.state import ANCHOR_ID
from arbiter.reports.ladder.site import LadderHistory
from arbiter.reports.tournament.named import NamedReport, with_names
from arbiter.tournament.schedule import Schedule
from arbiter.tournament.standings import report_of

RESULT_VERSION: Final = 1
_KIND_KEYS: Final = ("summary", "matches", "detail", "output")


def conclude(ladder: Ladder, schedule: Schedule | None) -> NamedReport:
    """Fits the ratings, and stores each with its version. A ladder with no bot has no schedule."""
    game = ladder.terms.setup.game.name
    result: dict[str, Any] = {
        "format_version": RESULT_VERSION,
        "game": game,
        "anchor": ladder.entries[ANCHOR].entrant.name,
        "public_key": ladder.state.store.signing_key.public_key,
        "final": bool(ladder.state.final),
        "played": ladder.played,
        "matches": 0,
        "standings": [],
        "cross_table": {},
        "faults": [],
        "broken": [
            {"name": each.name, "summary": each.why.public or "It failed", "error": each.why.detail}
            for each in ladder.broken
        ],
    }
    output = {each.name: each.why.output for each in ladder.broken}
    output |= {each.entrant.name: ladder.state.output(each.version) for each in ladder.entries[ANCHOR + 1 :]}
    if schedule is None:
        return NamedReport(result, output=output)
    named = with_names(report_of(schedule, ANCHOR), schedule.plan, game)
    result |= {key: named.data[key] for key in ("matches", "standings", "cross_table")}
    for faults in named.data["faults"]:
        first = faults.pop("examples")[0]
        kinds = [{key: kind[key] for key in _KIND_KEYS} for kind in faults["kinds"]]
        result["faults"].append(
            faults | {"detail": first["detail"], "output": first["output"], "kinds": kinds}
        )
    versions = {entry.entrant.name: entry.version for entry in ladder.entries}
    ladder.state.keep_standings({versions[row["name"]]: row for row in result["standings"] if row["rank"]})
    for row in result["standings"]:
        numbered = enumerate(ladder.state.versions(row["name"]), 1)
        row["version"] = next((n for n, version in numbered if version.id == versions[row["name"]]), None)
    return NamedReport(result, named.thinking, output)


def history_of(ladder: Ladder) -> LadderHistory:
    def bot(name: str, present: int | None) -> list[dict[str, Any]]:
        versions = [] if present == ANCHOR_ID else ladder.state.versions(name)
        return [{"number": n, "present": v.id == present, **v._asdict()} for n, v in enumerate(versions, 1)]

    bots = {entry.entrant.name: bot(entry.entrant.name, entry.version) for entry in ladder.entries}
    bots |= {each.name: bot(each.name, each.version) for each in ladder.broken}
    key = ladder.state.store.signing_key
    return LadderHistory(ladder.terms.matches, ladder.terms.decision_ms, bots, ladder.replay, key)
