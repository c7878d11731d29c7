"""A study of balance as plain data, which is its JSON and what its other forms are drawn from."""

import json
from typing import Any, Final, TypeAlias

from arbiter.analysis.balance.mix import shares_of
from arbiter.analysis.balance.strength import Estimate, Subject
from arbiter.analysis.balance.study import Balance
from arbiter.games.clash import CardDefinition, Deck
from arbiter.games.clash.combat.effects import LINK_EFFECTS
from arbiter.games.clash.decks.cards import dump_card
from arbiter.text.cells import spreadsheet

Data: TypeAlias = dict[str, Any]

FORMAT_VERSION: Final = 1


def data_of(balance: Balance) -> Data:
    settings, patch = balance.settings, balance.patch
    rated = _rated_cards(balance)
    return {
        "format_version": FORMAT_VERSION,
        "seed": balance.seed,
        "effort": balance.effort,
        "format": settings.format._asdict(),
        "collapse": settings.collapse.value,
        "battles": balance.battles,
        "elo_per_tier": _rounded(balance.elo_per_tier),
        "cards": _strongest_first(_cards(balance)),
        "unplayable": sorted(card.id for card in settings.catalog if card.id not in rated),
        "affinities": _strongest_first(
            [_row(balance, each, name=each.id) for each in balance.strengths if each.kind == "affinity"]
        ),
        "links": [
            _row(balance, each, name=f"{link.affinity} tier {link.tier}", affinity=link.affinity.value)
            | {"tier": link.tier, "effect": link.effect}
            for link in LINK_EFFECTS
            if (each := Subject.of_link(link)) in balance.strengths
        ],
        "decks": [{"weight": weight, "cards": _deck(deck)} for deck, weight in balance.mix.items()],
        "challenger": _challenger(balance),
        "patch": patch
        and {
            "added": sorted(rated - _rated_cards(patch.before)),
            "removed": sorted(_rated_cards(patch.before) - rated),
            "challenger_before": _challenger(patch.before),
        },
    }


def as_json(data: Data) -> str:
    """Each card and deck has one line."""

    def lines(value: object) -> str:
        if isinstance(value, list) and value:
            return "[\n    " + ",\n    ".join(map(json.dumps, value)) + "\n  ]"
        return json.dumps(value)

    return "{\n" + ",\n".join(f'  "{key}": {lines(value)}' for key, value in data.items()) + "\n}\n"


def as_csv(data: Data) -> str:
    """The cards, to go beside the designer's own spreadsheet."""
    return spreadsheet(data["cards"][0], data["cards"])


def _rated_cards(balance: Balance) -> set[str]:
    return {subject.id for subject in balance.strengths if subject.kind == "card"}


def _cards(balance: Balance) -> list[Data]:
    shares, before = shares_of(balance.mix), balance.patch.before if balance.patch else None
    shares_before = shares_of(before.mix) if before else {}
    rows = []
    for card in map(balance.settings.catalog.__getitem__, sorted(_rated_cards(balance))):
        names = {"name": card.name or card.id, "affinity": card.affinity.value, "tier": card.tier}
        row = _row(balance, Subject("card", card.id), **names) | {"share": round(shares.get(card.id, 0), 4)}
        if before:
            row["share_before"] = round(shares_before.get(card.id, 0), 4)
            row["edits"] = _edits(before.settings.catalog.get(card.id), card)
        rows.append(row)
    return rows


def _row(balance: Balance, subject: Subject, **names: object) -> Data:
    row = {"id": subject.id, **names, **_interval("elo", balance.strengths[subject])}
    if balance.patch:
        before, change = balance.patch.before.strengths.get(subject), balance.patch.changes.get(subject)
        row["elo_before"] = before and _rounded(before.elo)
        row |= _interval("change", change.difference if change else None)
        row["beyond_noise"] = bool(change and change.beyond_noise)
    return row


def _interval(name: str, estimate: Estimate | None) -> Data:
    ends = {name: 0, f"{name}_low": -1, f"{name}_high": 1}
    return {key: estimate and _rounded(estimate.elo + side * estimate.margin) for key, side in ends.items()}


def _rounded(elo: float) -> float:
    # Adding zero turns -0.0 into 0.0.
    return round(elo, 1) + 0.0


def _strongest_first(rows: list[Data]) -> list[Data]:
    return sorted(rows, key=lambda row: -row["elo"])


def _edits(old: CardDefinition | None, new: CardDefinition) -> str:
    """A new name changes no battle, so it is not an edit."""
    if old is None:
        return "new"
    was, now = dump_card(old), dump_card(new)
    edited = [key for key in now if key != "name" and was[key] != now[key]]
    return ", ".join(f"{key} {was[key]} to {now[key]}" for key in edited)


def _deck(deck: Deck) -> list[Data]:
    return [
        {"id": card_id, "level": level, "traits": {name: n for name, n in traits._asdict().items() if n}}
        for card_id, level, traits in deck.cards
    ]


def _challenger(balance: Balance) -> Data:
    deck, odds = balance.challenger
    score, low, high = (round(each, 4) for each in (odds.score, *odds.interval))
    return {"score": score, "score_low": low, "score_high": high, "cards": _deck(deck)}
