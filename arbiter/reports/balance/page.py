"""A study of balance as one HTML file, with no script and nothing to fetch."""

from pathlib import Path
from typing import Final

from arbiter.games.clash import Affinity
from arbiter.reports.balance import summary
from arbiter.reports.balance.data import Data
from arbiter.reports.tournament.page import templates

_LABELS_AT_EACH_END: Final = 3


def as_html(data: Data) -> str:
    environment = templates(Path(__file__).parent)
    environment.filters["rated"] = _rated
    template = environment.get_template("balance.html")
    by_id = {card["id"]: card for card in data["cards"]}
    return template.render(data, data=data, summary=summary, by_id=by_id, curve=_curve(data))


def _rated(row: Data, key: str = "elo", shift: float = 0) -> Data:
    """One of a row's estimates, as the tournament report's figures take a rating."""
    return {f"rating{end}": row[key + end] + shift for end in ("", "_low", "_high")} | {"rank": 1}


def _curve(data: Data) -> list[Data]:
    """A point for each card: its whole strength, above its tier, with the affinities side by side."""
    cards, affinities = data["cards"], list(Affinity)
    # Only one label on each side of a tier, so that none covers another.
    above = {card["tier"]: card for card in reversed(cards[:_LABELS_AT_EACH_END]) if card["elo_low"] > 0}
    below = {card["tier"]: card for card in cards[-_LABELS_AT_EACH_END:] if card["elo_high"] < 0}
    return [
        _rated(card, shift=data["elo_per_tier"] * card["tier"])
        | {"card": card, "labelled": card in [*above.values(), *below.values()]}
        | {"x": card["tier"] + (affinities.index(card["affinity"]) - 2.5) / 14}
        for card in cards
    ]
