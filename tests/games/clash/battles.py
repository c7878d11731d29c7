"""Battles written as text: `fight("imp fire atk=5, ox earth hp=9", "dummy")`."""

from arbiter.core.log import log_of
from arbiter.core.randomness import seed_from_text
from arbiter.games.clash import Affinity, CardDefinition, CollapseTiming, Traits
from arbiter.games.clash.combat.battle import Battle
from arbiter.games.clash.combat.fighter import Fighter

PLAIN = {"tier": 0, "stage": 1, "hp": 9000, "raw_spd": 0, "armor": 0, "mov": 10, "range": 3, "dodge": 0}
# The first side loses if the second closes up at once, which brings `b` into range. Otherwise it wins.
TIMING_DECIDES = "x mov=99 hp=1", "b range=0 hp=1, dies hp=1"


def card(text):
    """An id, perhaps an affinity, then stats. `atk` is the ATK at no speed, and 10 if not given."""
    card_id, *words = text.split()
    affinity = words.pop(0) if words and "=" not in words[0] else Affinity.NONE
    stats = {name: int(value) for name, value in (word.split("=") for word in words)}
    stats.setdefault("raw_atk", 100 * stats.pop("atk", 10))
    return CardDefinition(id=card_id, affinity=affinity, **PLAIN | stats)


def fighter(text, level=0, **ranks):
    return Fighter(card(text), level, Traits(**ranks))


def line_up(text):
    return [fighter(part) for part in text.split(",")]


def linked(affinity, count, stats=""):
    """`count` like cards, named after their affinity and numbered from 0."""
    return ", ".join(f"{affinity}{number} {affinity} {stats}" for number in range(count))


class Fought:
    def __init__(self, events):
        self.events = events
        self.log = log_of(events)

    def lines(self, *starts):
        return [line for line in self.log if line.startswith(starts)]

    def all(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    def round(self, number):
        start = self.log.index(f"round {number}") + 1
        following = f"round {number + 1}"
        return Fought(self.events[start : self.log.index(following) if following in self.log else None])

    def actors(self):
        return [line.split()[1] for line in self.lines("hit ", "dodge ", "idle ")]


def fight(a, b, seed="test", collapse="at-once"):
    events = []
    Battle(line_up(a), line_up(b), CollapseTiming(collapse)).fight(seed_from_text(seed), events)
    return Fought(events)
