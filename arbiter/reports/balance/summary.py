"""What the terminal and the page both say of a study."""

from typing import Final

from arbiter.games.clash import Format
from arbiter.reports.balance.data import Data
from arbiter.reports.clash.deck_tools import CAP_NAMES

DECKS_SHOWN: Final = 8
_NAMED: Final = 3
# A challenger that scores no more than this has found nothing that the mix lacks.
_SETTLED: Final = 0.55


def terms(data: Data) -> str:
    caps = Format(**data["format"])
    listed = ", ".join(f"{name} {cap}" for name, cap in zip(CAP_NAMES, caps, strict=True))
    rules = f"{caps.name} format" if caps.name else f"caps ({listed})"
    return (
        f"{len(data['cards'])} cards, {rules}, collapse {data['collapse']}, "
        f"{data['battles']:,} random battles, seed {data['seed']}"
    )


def findings(data: Data) -> list[str]:
    cards = data["cards"]
    strong = [card for card in cards if card["elo_low"] > 0]
    weak = [card for card in reversed(cards) if card["elo_high"] < 0]
    found = [
        f"{heading} for their tier: {_named(rows, 'elo')}."
        for heading, rows in (("Strongest", strong), ("Weakest", weak))
        if rows
    ] or ["These battles show no card to be strong or weak for its tier."]
    played = sorted(cards, key=lambda card: -card["share"])[:_NAMED]
    found.append(f"Most in the best decks: {', '.join('{name} ({share:.0%})'.format(**c) for c in played)}.")
    if data["unplayable"]:
        found.append(f"No legal deck can hold {', '.join(data['unplayable'])}.")
    if patch := data["patch"]:
        moved = [row for row in changes(data) if row["beyond_noise"]]
        rest = f", and {len(moved) - _NAMED} more" if len(moved) > _NAMED else ""
        found.append(f"Beyond noise, the patch moves {_named(moved, 'change') or 'nothing'}{rest}.")
        found += [f"It {verb} {', '.join(patch[verb])}." for verb in ("added", "removed") if patch[verb]]
    return found


def search_verdict(data: Data) -> str:
    challenger = data["challenger"]
    scored = "A newly searched deck scores {score:.0%} against the mix ({score_low:.0%} to {score_high:.0%})"
    if challenger["score"] <= _SETTLED:
        return f"{scored.format(**challenger)}, so this search found little that the mix lacks."
    return (
        f"{scored.format(**challenger)}, where a finished search would leave 50%. "
        "So the decks and shares are rough, and more --effort will change them."
    )


def changes(data: Data) -> list[Data]:
    """What was edited or moved beyond noise, the largest change first."""
    rows = [*data["cards"], *data["affinities"], *data["links"]]
    shown = [row for row in rows if row["change"] is not None and (row["beyond_noise"] or row.get("edits"))]
    return sorted(shown, key=lambda row: -abs(row["change"]))


def training(card: Data) -> str:
    """A deck card's level and traits."""
    ranks = [f"{trait} {rank}" for trait, rank in card["traits"].items()]
    return ", ".join([f"level {card['level']}"] * bool(card["level"]) + ranks)


def _named(rows: list[Data], key: str) -> str:
    return ", ".join(f"{row['name']} ({round(row[key]):+d} Elo)" for row in rows[:_NAMED])
