"""The battle: initiative, swings, defeats and the round limit."""

from collections.abc import Sequence
from typing import Final

from arbiter.core.game import Event
from arbiter.core.randomness import Stream, seed_from_text
from arbiter.games.clash.combat.events import Defeat, Dodge, End, EndCause, Heal, Hit, Idle
from arbiter.games.clash.combat.fighter import EARTH, FIRE, NATURE, NEUTRAL, WATER, Fighter
from arbiter.games.clash.combat.links import (
    EARTH_SOAK_IN_EVEN_ROUNDS,
    EARTH_SOAK_IN_ODD_ROUNDS,
    FIRE_BURST,
    FIRE_EVERY,
    NATURE_HEAL,
    WATER_PIERCE,
)
from arbiter.games.clash.combat.narrator import Narrator
from arbiter.games.clash.combat.row import CollapseTiming, Row, Unit

MAX_ROUNDS: Final = 100

# By the chance in percent: the constant, in millionths, that makes it the long-run rate.
# fmt: off
DODGE_CONSTANTS: Final[tuple[int, ...]] = (
    0,
    156, 620, 1386, 2449, 3802,
    5440, 7359, 9552, 12016, 14746,
    17736, 20983, 24482, 28230, 32221,
    36452, 40920, 45620, 50549, 55704,
    61081, 66676, 72488, 78511, 84744,
)
# fmt: on

# By how many steps along the cycle the defender is from the attacker.
_AFFINITY_BONUS: Final[tuple[int, ...]] = (0, 2, 1, -1, -2)


def affinity_bonus(attacker: int, defender: int) -> int:
    if attacker == NEUTRAL or defender == NEUTRAL:
        return 0
    return _AFFINITY_BONUS[(defender - attacker + 5) % 5]


class Battle:
    """Two line-ups, each of one to five fighters with different ids. They may fight any number of times."""

    def __init__(
        self, a: Sequence[Fighter], b: Sequence[Fighter], collapse: CollapseTiming = CollapseTiming.AT_ONCE
    ) -> None:
        # Over all the fights so far, dodged ones too.
        self.swings = 0
        self._rows = [Row(list(a), 0), Row(list(b), 1)]
        self._units = self._rows[0].fielded + self._rows[1].fielded
        self._collapses_at_once = collapse is CollapseTiming.AT_ONCE
        self._narrator: Narrator | None = None

    def fight(self, seed: bytes, events: list[Event] | None = None) -> int | None:
        """The winning side, or None for a draw. What happens is appended to `events`, if they are wanted."""
        narrator = self._narrator = None if events is None else Narrator(events)
        stream = Stream(seed, "clash/battle")
        favored = stream.below(2)
        for row in self._rows:
            row.reset()
        if narrator is not None:
            narrator.opening(self._rows, favored)
        order = _by_initiative(self._units, favored)
        for number in range(1, MAX_ROUNDS + 1):
            defeated = False
            if narrator is not None:
                narrator.round(number, order)
            even_round = number % 2 == 0
            if even_round:
                self._heal()
            for attacker in order:
                if attacker.hp == 0:
                    continue
                enemies = self._rows[1 - attacker.side]
                defender = enemies.target_for(attacker)
                if defender is None:
                    if narrator is not None:
                        narrator.tell(Idle(narrator.place(attacker)))
                    continue
                self._swing(attacker, defender, even_round, stream)
                if defender.hp == 0:
                    self._defeat(defender, enemies)
                    if not enemies.units:
                        if narrator is not None:
                            narrator.tell(End(attacker.side, EndCause.ELIMINATION))
                        return attacker.side
                    defeated = True
                    if self._collapses_at_once:
                        self._collapse(enemies)
            if defeated:
                for row in self._rows:
                    if not row.closed_up:
                        self._collapse(row)
                # Only a defeat can change the order.
                order = _by_initiative(order, favored)
        return self._judge()

    def tally(self, seed: str, first: int, count: int) -> tuple[int, int, int]:
        """Side A's wins, draws and losses over the text seeds "SEED/first" and onward."""
        wins = draws = 0
        for number in range(first, first + count):
            winner = self.fight(seed_from_text(f"{seed}/{number}"))
            if winner is None:
                draws += 1
            elif winner == 0:
                wins += 1
        return wins, draws, count - wins - draws

    def _heal(self) -> None:
        for row in self._rows:
            for unit in row.units:
                if unit.fighter.affinity_code == NATURE:
                    amount = min(NATURE_HEAL[unit.link_tier], unit.fighter.hp - unit.hp)
                    unit.hp += amount
                    if amount and self._narrator is not None:
                        self._narrator.tell(Heal(self._narrator.place(unit), amount, unit.hp))

    def _swing(self, attacker: Unit, defender: Unit, even_round: bool, stream: Stream) -> None:
        narrator = self._narrator
        self.swings += 1
        attacker.swings += 1
        if _dodges(defender, stream):
            if narrator is not None:
                narrator.tell(Dodge(narrator.place(attacker), narrator.place(defender)))
            return

        affinity, tier = attacker.fighter.affinity_code, attacker.link_tier
        bonus = affinity_bonus(affinity, defender.fighter.affinity_code)
        hit = max(1, attacker.fighter.atk + bonus)
        pierce = soak = burst = 0
        if affinity == WATER:
            pierce = min(hit, WATER_PIERCE[tier])
        if defender.fighter.affinity_code == EARTH:
            soaks = EARTH_SOAK_IN_EVEN_ROUNDS if even_round else EARTH_SOAK_IN_ODD_ROUNDS
            soak = min(soaks[defender.link_tier], min(hit - pierce, hit - 1))
        if affinity == FIRE and attacker.swings % FIRE_EVERY[tier] == 0:
            burst = FIRE_BURST[tier]
        physical = hit - pierce - soak + burst
        absorbed = min(physical, defender.armor)
        damage = physical - absorbed + pierce
        defender.armor -= absorbed
        defender.hp = max(0, defender.hp - damage)

        if narrator is not None:
            narrator.tell(
                Hit(
                    narrator.place(attacker),
                    narrator.place(defender),
                    attacker.fighter.atk,
                    bonus,
                    hit,
                    pierce,
                    soak,
                    burst,
                    absorbed,
                    damage,
                    defender.armor,
                    defender.hp,
                )
            )

    def _defeat(self, unit: Unit, row: Row) -> None:
        narrator = self._narrator
        if narrator is not None:
            narrator.tell(Defeat(narrator.place(unit)))
        row.remove(unit)

    def _collapse(self, row: Row) -> None:
        row.collapse()
        if self._narrator is not None:
            self._narrator.collapse(row)

    def _judge(self) -> int | None:
        lead = self._rows[0].total_hp() - self._rows[1].total_hp()
        winner = None if lead == 0 else int(lead < 0)
        if self._narrator is not None:
            self._narrator.tell(End(winner, EndCause.LIMIT))
        return winner


def _dodges(defender: Unit, stream: Stream) -> bool:
    if defender.dodge_chance == 0:
        return False
    defender.dodge_counter += 1
    if stream.below(1_000_000) >= DODGE_CONSTANTS[defender.dodge_chance] * defender.dodge_counter:
        return False
    defender.dodge_counter = 0
    return True


def _by_initiative(units: list[Unit], favored: int) -> list[Unit]:
    """The living, in the order that they act."""
    order: list[Unit] = []
    for unit in units:
        if unit.hp == 0:
            continue
        # An insertion sort, since the last round's order is nearly right.
        place = len(order)
        while place > 0 and _acts_before(unit, order[place - 1], favored):
            place -= 1
        order.insert(place, unit)
    return order


def _acts_before(unit: Unit, other: Unit, favored: int) -> bool:
    """Higher MOV, higher SPD, nearer the center, lower id, then the side that the coin favors."""
    if unit.fighter.mov != other.fighter.mov:
        return unit.fighter.mov > other.fighter.mov
    if unit.fighter.spd != other.fighter.spd:
        return unit.fighter.spd > other.fighter.spd
    if unit.lanes_from_center() != other.lanes_from_center():
        return unit.lanes_from_center() < other.lanes_from_center()
    if unit.fighter.id != other.fighter.id:
        return unit.fighter.id < other.fighter.id
    return unit.side == favored
