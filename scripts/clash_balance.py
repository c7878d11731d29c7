"""Measures by simulation what matters in a Clash catalog: `python scripts/clash_balance.py [CATALOG]`."""

import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from statistics import median

from arbiter.cli.options.catalog import chosen_catalog
from arbiter.core.randomness import Rng
from arbiter.games.clash import Affinity, Catalog, ClashView, Format
from arbiter.games.clash.bots import BOTS
from arbiter.games.clash.bots.training import train
from arbiter.games.clash.combat.fighter import Fighter
from arbiter.games.clash.combat.line_up import field_deck
from arbiter.games.clash.combat.links import links_of
from arbiter.games.clash.combat.odds import Odds, Series, order_trials
from arbiter.games.clash.decks.draft import DeckDraft
from arbiter.games.clash.decks.formats import STANDARD

LineUp = Sequence[Fighter]


def decks_by(bot: str, count: int, catalog: Catalog, caps: Format = STANDARD) -> list[LineUp]:
    views = [ClashView(caps, catalog, rng=Rng(f"{bot}/{number}".encode())) for number in range(count)]
    return [field_deck(BOTS[bot].make().act(view), catalog) for view in views]


def meet(decks: Sequence[LineUp], field: Sequence[LineUp], battles: int = 1) -> Odds:
    series = [Series(a, b, f"{i}/{j}", battles) for i, a in enumerate(decks) for j, b in enumerate(field)]
    return sum((each.fight() for each in series), Odds())


def linked_cards(deck: LineUp) -> int:
    return sum(len(link.card_ids) for link in links_of(deck))


def biggest_first(catalog: Catalog, number: int) -> LineUp:
    cards = list(catalog)
    Rng(bytes([number])).shuffle(cards)
    draft = DeckDraft(catalog, STANDARD)
    draft.fill(sorted(cards, key=lambda card: -card.tier))
    lanes = [draft.cards[place] for place in (3, 1, 0, 2, 4)]
    return field_deck(train(lanes, [2, 1, 3, 0, 4], STANDARD), catalog)


def main() -> None:
    catalog = chosen_catalog(Path(sys.argv[1]) if sys.argv[1:] else None)
    field = decks_by("strategist", 100, catalog)
    searched = decks_by("search", 60, catalog)
    mixed = [deck for deck in field if len(links_of(deck)) == 2]
    rows: dict[str, Sequence[LineUp]] = {
        "decks with two links": mixed,
        "the same cards, with no neighbors linked": [min(permutations(d), key=linked_cards) for d in mixed],
        "strategist, with every range set to 0": [
            [Fighter(replace(each.card, range=0), each.level, each.traits) for each in deck] for deck in field
        ],
        "strategist, with no tier cap": decks_by(
            "strategist", 100, catalog, STANDARD._replace(max_total_tier=25)
        ),
        "the highest tiers that the caps allow": [biggest_first(catalog, number) for number in range(100)],
        "random": decks_by("random", 100, catalog),
        "search": searched,
    }
    for affinity in Affinity:
        rows[f"five {affinity} cards"] = [
            deck for deck in field if all(each.card.affinity is affinity for each in deck)
        ]
    print("Score against 100 strategist decks:")
    for name, decks in rows.items():
        if decks:
            print(f"  {meet(decks, field).score:4.0%}  {name}")

    gaps = []
    for deck, opponent in zip(field[:20], field[20:40], strict=True):
        trials = order_trials(Series(deck, opponent, "balance"), 10)
        worst, *_, best = [trial.a for trial in sorted(trials, key=lambda trial: trial.fight().score)]
        gaps.append(meet([best], [opponent], 100).score - meet([worst], [opponent], 100).score)
    print(f"The median gap between a deck's best and worst order, against one opponent: {median(gaps):.0%}")

    table = [[meet([deck], [other], 10).score for other in searched] for deck in searched]
    counters = [
        meet([deck], [searched[row.index(min(row))]], 100).score
        for deck, row in zip(searched, table, strict=True)
    ]
    print(f"Among 60 search decks, the best scores {max(sum(row) / len(row) for row in table):.0%} overall,")
    print(f"  and none scores over {max(counters):.0%} against its hardest opponent.")
    picks = [fighter for deck in searched for fighter in deck]
    shares = Counter(fighter.card.affinity for fighter in picks)
    print(f"They use {len({fighter.id for fighter in picks})} of the {len(catalog)} cards:")
    print("  " + ", ".join(f"{affinity} {shares[affinity] / len(picks):.0%}" for affinity in Affinity))


if __name__ == "__main__":
    main()
