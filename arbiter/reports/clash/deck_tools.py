"""What the deck tools find, as text."""

from collections.abc import Sequence
from typing import Final

from arbiter.games.clash.combat.effects import AFFINITY_BONUSES, LINK_EFFECTS
from arbiter.games.clash.combat.links import Link, effect_of
from arbiter.games.clash.combat.odds import Odds
from arbiter.games.clash.decks.cards import Affinity
from arbiter.games.clash.decks.deck import DeckFault, Usage
from arbiter.games.clash.decks.formats import Format

CAP_NAMES: Final = ("cards at stage 3", "total tier", "total level", "total trait ranks")


def verdict_text(faults: Sequence[DeckFault], caps: Format, usage: Usage) -> str:
    used = [f"{name} {n} of {cap}" for name, n, cap in zip(CAP_NAMES, usage, caps, strict=True)]
    verdict = "The deck is not legal." if faults else "The deck is legal."
    return "\n".join([verdict, *[f"  {fault.message}" for fault in faults], f"It uses: {', '.join(used)}."])


def links_text(links: Sequence[Link]) -> str:
    lines = [
        f"{link.affinity} tier {link.tier} ({', '.join(link.card_ids)}): {effect_of(link)}" for link in links
    ]
    return "\n".join(lines) or "No neighbors are linked."


def rules_text() -> str:
    lines = ["What the row's affinity adds to a hit on the column's:"]
    lines.append(" " * 6 + "".join(f"{defender:>8}" for defender in Affinity))
    for attacker in Affinity:
        bonuses = [AFFINITY_BONUSES[attacker, defender] for defender in Affinity]
        lines.append(f"{attacker:<6}" + "".join(f"{bonus:+8}" if bonus else f"{0:8}" for bonus in bonuses))
    lines.append("")
    for link in LINK_EFFECTS:
        cards = " or ".join(map(str, range(link.min_cards, link.max_cards + 1)))
        lines.append(f"{link.affinity} tier {link.tier} ({cards} cards): {link.effect}")
    return "\n".join(lines)


def odds_text(odds: Odds) -> str:
    low, high = odds.interval
    return (
        f"{odds.score:.1%} (95% interval {low:.1%} to {high:.1%}): "
        f"{odds.wins:,} won, {odds.draws:,} drawn, {odds.losses:,} lost"
    )
