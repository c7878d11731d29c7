"""A Clash battle as a person reads it."""

from collections.abc import Iterable, Sequence

from arbiter.games.clash.combat.events import (
    SIDE_NAMES,
    Coin,
    Collapse,
    Defeat,
    Dodge,
    End,
    EndCause,
    Fielded,
    Heal,
    Hit,
    Idle,
    LinkChanged,
    Place,
    Round,
)
from arbiter.games.clash.combat.links import effect_of

_HOW = {
    EndCause.ELIMINATION: "by elimination",
    EndCause.LIMIT: "on total HP after the last round",
    EndCause.FORFEIT: "by forfeit",
}


def battle_text(events: Iterable[object], players: Sequence[str] = ("", "")) -> str:
    """The lines of a battle, with no final newline. Events that are not Clash's own are skipped."""
    teller = _Teller(players)
    return "\n".join(line for event in events for line in teller.lines(event))


class _Teller:
    def __init__(self, players: Sequence[str]) -> None:
        self._sides = [
            f"Side {side} ({player})" if player else f"Side {side}"
            for side, player in zip(SIDE_NAMES, players, strict=True)
        ]
        self._names: dict[tuple[int, str], str] = {}

    def lines(self, event: object) -> list[str]:
        match event:
            case Fielded():
                return self._fielded(event)
            case Coin():
                return ["", f"The coin gives ties to side {SIDE_NAMES[event.favors]}."]
            case LinkChanged(side, change, link):
                effect = f" at tier {link.tier}: {effect_of(link)}" if link.tier else ""
                return [f"  {SIDE_NAMES[side]}'s {link.affinity} link is {change}{effect}"]
            case Round():
                order = ", ".join(map(self._name, event.initiative))
                return ["", f"Round {event.number}", f"  Initiative: {order}"]
            case Heal():
                return [f"  {self._name(event.card)} heals {event.amount}, to {event.hp} HP"]
            case Idle():
                return [f"  {self._name(event.card)} has nobody in range"]
            case Dodge():
                return [f"  {self._name(event.attacker)} swings, and {self._name(event.defender)} dodges"]
            case Hit():
                return [f"  {self._name(event.attacker)} hits {self._name(event.defender)}{_sum(event)}"]
            case Defeat():
                return [f"  {self._name(event.card)} is defeated"]
            case Collapse(side, cards):
                lanes = ", ".join(f"{self._names[side, card.card_id]} {card.lane}" for card in cards)
                return [f"  {SIDE_NAMES[side]}'s lanes: {lanes}"]
            case End(winner, cause):
                verdict = "A draw" if winner is None else f"{self._sides[winner]} wins"
                return [*([""] if self._names else []), f"{verdict} {_HOW[cause]}."]
        return []

    def _name(self, card: Place) -> str:
        return f"{SIDE_NAMES[card.side]}:{self._names[card.side, card.card_id]}"

    def _fielded(self, event: Fielded) -> list[str]:
        side, face = event.card.side, event.face
        heading = [] if any(known == side for known, _ in self._names) else [self._sides[side]]
        name = self._names[side, face.card_id] = face.name or face.card_id
        ranks = " ".join(f"{trait} {rank}" for trait, rank in event.traits._asdict().items() if rank)
        return [
            *heading,
            f"  lane {event.card.lane}  {name:<18} {face.affinity:<6}  HP {face.hp:>3}  ATK {face.atk:>3}  "
            f"ARM {face.armor:>3}  MOV {face.mov:>3}  SPD {face.spd:>3}  RNG {face.range}",
            f"{'':10}tier {face.tier}, stage {face.stage}, level {face.level}"
            + (ranks and f", traits: {ranks}"),
        ]


def _sum(hit: Hit) -> str:
    floor = hit.hit - hit.atk - hit.affinity_bonus
    terms = {
        "affinity": hit.affinity_bonus,
        "to make 1": floor,
        "soak": -hit.soak,
        "burst": hit.burst,
        "armor": -hit.absorbed,
    }
    steps = "".join(f" {amount:+} {name}" for name, amount in terms.items() if amount)
    pierce = f", {hit.pierce} piercing" if hit.pierce else ""
    working = f" ({hit.atk} ATK{steps}{pierce})" if steps or pierce else ""
    armor = f" and {hit.armor} armor" if hit.armor else ""
    return f" for {hit.damage}{working}, leaving {hit.hp} HP{armor}"
