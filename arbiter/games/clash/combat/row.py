"""One side's living cards during a battle: their lanes, their links and what they have left."""

from enum import StrEnum
from typing import Final

from arbiter.games.clash.combat.fighter import AIR, Fighter
from arbiter.games.clash.combat.links import AIR_DODGE, MAX_DODGE, TIER_BY_SIZE, run_end

LANES: Final = 5
CENTER: Final = 2


class CollapseTiming(StrEnum):
    """When the survivors of a defeat close up."""

    AT_ONCE = "at-once"
    ROUND_END = "round-end"


class Unit:
    """A fighter in a battle."""

    def __init__(self, fighter: Fighter, side: int) -> None:
        self.fighter = fighter
        self.side = side
        self.lane = 0
        self.hp = 0
        self.armor = 0
        self.link_tier = 0
        self.dodge_chance = 0
        self.dodge_counter = 0
        self.swings = 0

    def lanes_from_center(self) -> int:
        return abs(self.lane - CENTER)


class Row:
    def __init__(self, line_up: list[Fighter], side: int) -> None:
        self.side = side
        self.fielded = [Unit(fighter, side) for fighter in line_up]
        # The living, by rising lane.
        self.units: list[Unit] = []
        self.fighters: list[Fighter] = []
        # False from a defeat until the collapse that follows it.
        self.closed_up = True
        self._line_up = line_up

    def reset(self) -> None:
        self.units = self.fielded.copy()
        self.fighters = self._line_up.copy()
        for unit in self.units:
            unit.hp = unit.fighter.hp
            unit.armor = unit.fighter.armor
            unit.dodge_counter = 0
            unit.swings = 0
        self._stand_from((LANES - len(self.units)) // 2)

    def target_for(self, attacker: Unit) -> Unit | None:
        """The nearest card, if it is in range.

        There is never a tie: a gap between two survivors can only be made by the card that faces it,
        which has then had its turn.
        """
        for nearest in self.units:
            if nearest.lane >= attacker.lane:
                break
        return nearest if abs(nearest.lane - attacker.lane) <= attacker.fighter.range else None

    def remove(self, unit: Unit) -> None:
        """The others keep their lanes and link tiers until the row collapses."""
        place = 0
        while self.units[place] is not unit:
            place += 1
        self.units.pop(place)
        self.fighters.pop(place)
        self.closed_up = False

    def collapse(self) -> None:
        """Closes up into the most central block; of two, the one with less movement, then the lower."""
        lane = (LANES - len(self.units)) // 2
        if len(self.units) % 2 == 0 and self._movement_to(lane + 1) < self._movement_to(lane):
            lane += 1
        self._stand_from(lane)

    def total_hp(self) -> int:
        return sum([unit.hp for unit in self.units])

    def _movement_to(self, lane: int) -> int:
        movement = 0
        for unit in self.units:
            movement += abs(unit.lane - lane)
            lane += 1
        return movement

    def _stand_from(self, lane: int) -> None:
        self.closed_up = True
        end = tier = 0
        for place, unit in enumerate(self.units):
            if place == end:
                end = run_end(self.fighters, place)
                tier = TIER_BY_SIZE[end - place]
            unit.lane = lane + place
            unit.link_tier = tier
            bonus = AIR_DODGE[tier] if unit.fighter.affinity_code == AIR else 0
            unit.dodge_chance = min(MAX_DODGE, unit.fighter.dodge + bonus)
