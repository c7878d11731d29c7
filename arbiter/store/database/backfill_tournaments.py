"""Writes down the pairings and the report of each tournament that releases 1.0 and 1.1 stored.

They kept no pairings, and a report with names in it. Like its migration, this never changes.
"""

import json
from collections import Counter
from contextlib import suppress
from itertools import combinations
from typing import Any, Final, TypeAlias

from arbiter.store.database import Sql

_Json: TypeAlias = dict[str, Any]
_Draw: TypeAlias = list[list[int]]

_PLAN: Final = ("matches", "system", "seats", "rounds", "decision_ms", "sprt")
_HOSTING: Final = ("name", "matches_at_once", "admission", "chosen_seed")
_SWISS: Final = ("points", "buchholz", "sonneborn_berger")


def fill_tournaments(sql: Sql) -> None:
    for (number,) in sql.run("SELECT number FROM tournaments"):
        # A damaged one is left as it is, to be set aside.
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            _fill(sql, number)


def _fill(sql: Sql, number: int) -> None:
    [(terms, entrants, text, state)] = sql.run(
        "SELECT terms, entrants, report, state FROM tournaments WHERE number = ?", number
    )
    old = json.loads(terms)
    plan = {key: old[key] for key in _PLAN} | {"entrants": [], "enrolling": True, "duplicate": False}
    terms = json.dumps({key: old[key] for key in _HOSTING} | {"plan": plan})
    draws: list[_Draw] = []
    if text:
        numbers = {name: entrant for entrant, (name, _, _) in enumerate(json.loads(entrants))}
        report = _numbered(json.loads(text), numbers, _matches_counted(sql, number), state == "finished")
        text = json.dumps(report)
        draws = [[bout["entrants"] for bout in bouts] for bouts in report["rounds"]]
        draws = _with_later_rounds(sql, number, plan, draws) if draws else [_only_round(plan, len(numbers))]
    if old["version"] == 1:
        # Release 1.0 counted every walkover, and drew its later rounds by them.
        sql.run(
            "UPDATE fixtures SET result = ? || substr(result, 2) WHERE tournament = ?",
            '{"upheld": true, ',
            number,
        )
    statement = "UPDATE tournaments SET terms = ?, report = ?, draws = ?, step = step + 1 WHERE number = ?"
    sql.run(statement, terms, text, json.dumps(draws), number)


def _only_round(plan: _Json, field: int) -> _Draw:
    """Of a round robin or a gauntlet."""
    draw = []
    for group in combinations(range(field), plan["seats"]):
        if plan["system"] == "round-robin" or group[0] == 0:
            turn = (sum(group) - sum(range(len(group)))) % len(group)
            draw.append([*group[turn:], *group[:turn]])
    return draw


def _with_later_rounds(sql: Sql, number: int, plan: _Json, draws: list[_Draw]) -> list[_Draw]:
    """A report lags, but the write that ended a round also stored the first fixtures of the next."""
    rows = sql.run(
        "SELECT seating FROM fixtures WHERE tournament = ? AND match_index = 0 AND pairing >= ? "
        "ORDER BY pairing",
        *(number, sum(len(group) == 2 for draw in draws for group in draw)),
    )
    pairs, field = [json.loads(seating) for (seating,) in rows], {who for group in draws[0] for who in group}
    swiss = plan["system"] == "swiss"
    while 0 < (size := (len(field) if swiss else len(draws[-1])) // 2) <= len(pairs):
        draw, pairs = pairs[:size], pairs[size:]
        draws.append(draw + [[bye] for bye in field.difference(*draw) if swiss])
    return draws


def _matches_counted(sql: Sql, number: int) -> Counter[int]:
    """By entrant."""
    counted: Counter[int] = Counter()
    statement = "SELECT seating, count(result) FROM fixtures WHERE tournament = ? GROUP BY seating"
    for seating, count in sql.run(statement, number):
        counted.update(dict.fromkeys(json.loads(seating), count))
    return counted


def _numbered(old: _Json, numbers: dict[str, int], counted: Counter[int], finished: bool) -> _Json:
    """The same figures and ranks, whatever rules they were worked out by."""
    standings = [
        {
            **{key: row[key] for key in ("rank", "wins", "draws", "losses", "forfeits")},
            "entrant": numbers[row["name"]],
            "rating": [row["rating"], row["rating_low"], row["rating_high"]],
            "unrated": min(counted[numbers[row["name"]]], old["matches"]) - row["matches"],
            "swiss": [row[key] for key in _SWISS] if "points" in row else None,
            "against": {numbers[name]: tally for name, tally in old["cross_table"][row["name"]].items()},
        }
        for row in old["standings"]
    ]
    rounds = [
        [
            {
                "entrants": [numbers[name] for name in bout["names"]],
                "wins": bout["wins"],
                "winner": numbers.get(bout["winner"]),
            }
            for bout in bouts
        ]
        for bouts in old["rounds"]
    ]
    lead = old["comparison"]
    return {
        **{key: old[key] for key in ("matches", "expected_matches", "actions", "sprt")},
        "finished": finished,
        "standings": standings,
        "winners": [numbers[name] for name in _winners(old)] if finished else [],
        "rounds": rounds,
        "faults": [{"entrant": numbers[faults.pop("name")], **faults} for faults in old["faults"]],
        "compared": [numbers[lead["name"]], numbers[lead["opponent"]]],
        "lead": [lead["elo"], lead["elo_low"], lead["elo_high"]],
    }


def _winners(old: _Json) -> list[str]:
    first = old["standings"][0]
    if old["system"] == "gauntlet" or not first["matches"]:
        return []
    if old["system"] == "elimination":
        return [first["name"]] if old["rounds"][-1][0]["winner"] else []
    merit = (*_SWISS, "rating")
    return [row["name"] for row in old["standings"] if all(row.get(key) == first.get(key) for key in merit)]
