"""Card definitions and traits, their ranges, and their plain form."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Final, NamedTuple

from arbiter.core.refusal import invalid_request


class Affinity(StrEnum):
    """In the order of the cycle, in which each has the edge over the next two."""

    FIRE = "fire"
    NATURE = "nature"
    AIR = "air"
    WATER = "water"
    EARTH = "earth"
    NONE = "none"


class Traits(NamedTuple):
    """A rank from 0 to 5 for each stat. Each rank adds 8% to it."""

    hp: int = 0
    atk: int = 0
    armor: int = 0
    mov: int = 0
    spd: int = 0
    dodge: int = 0


NO_TRAITS: Final = Traits()
MAX_LEVEL: Final = 100
MAX_RANK: Final = 5
MAX_NAME_CHARS: Final = 64
STAT_RANGES: Final = {
    "tier": (0, 5),
    "stage": (1, 3),
    "hp": (1, 9_999),
    "raw_atk": (0, 100_000),
    "raw_spd": (0, 1_000),
    "armor": (0, 9_999),
    "mov": (0, 1_000),
    "range": (0, 3),
    "dodge": (0, 100),
}
CARD_FIELDS: Final = ("id", "name", "affinity", *STAT_RANGES)

_ID: Final = re.compile(r"[a-z0-9_-]{1,64}")
_DIRECTION_OVERRIDES: Final = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")


def quote(value: object) -> str:
    """A caller's value as a message may show it: short, and on one line."""
    if isinstance(value, int) and abs(value) > 10**20:
        return "a number of over 20 digits"
    text = repr(value)
    return text if len(text) <= 70 else text[:67] + "..."


def number_fault(value: object, low: int, high: int) -> str:
    """What is wrong with a number, to follow its field's name; empty if nothing is."""
    if type(value) is int and low <= value <= high:
        return ""
    return f"must be a whole number from {low} to {high}, not {quote(value)}"


def field_fault(field: str, value: object) -> str:
    """What is wrong with one of CARD_FIELDS, to follow its name; empty if nothing is."""
    if field == "id":
        if not isinstance(value, str) or not _ID.fullmatch(value):
            return f"must be 1 to 64 of a-z, 0-9, '-' and '_', not {quote(value)}"
    elif field == "name":
        if not isinstance(value, str) or len(value) > MAX_NAME_CHARS:
            return f"must be text of at most {MAX_NAME_CHARS} characters, not {quote(value)}"
        if not value.isprintable() and any(map(_is_control, value)):
            return f"must hold no line break or control character, not {quote(value)}"
    elif field == "affinity":
        if value not in tuple(Affinity):
            return f"must be one of {', '.join(Affinity)}, not {quote(value)}"
    else:
        return number_fault(value, *STAT_RANGES[field])
    return ""


def _is_control(char: str) -> bool:
    return (
        unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp")
        or unicodedata.bidirectional(char) in _DIRECTION_OVERRIDES
    )


@dataclass(frozen=True, slots=True, kw_only=True)
class CardDefinition:
    """A card's base stats, before level and traits. One that is out of range is refused."""

    id: str
    name: str = ""
    affinity: Affinity
    tier: int
    stage: int
    hp: int
    raw_atk: int
    raw_spd: int
    armor: int
    mov: int
    range: int
    dodge: int

    def __post_init__(self) -> None:
        for field in CARD_FIELDS:
            if fault := field_fault(field, getattr(self, field)):
                raise invalid_request(f"card {quote(self.id)}: {field} {fault}")
        object.__setattr__(self, "affinity", Affinity(self.affinity))


def load_card(plain: object) -> CardDefinition:
    if not isinstance(plain, Mapping):
        raise invalid_request(f"a card is a table of fields, not {quote(plain)}")
    faults = [f"{field} is missing" for field in CARD_FIELDS if field not in plain and field != "name"]
    faults += [f"{quote(field)} is not a field" for field in plain if field not in CARD_FIELDS][:3]
    if faults:
        raise invalid_request(f"card {quote(plain.get('id', ''))}: {', '.join(faults)}")
    return CardDefinition(**plain)


def dump_card(card: CardDefinition) -> dict[str, Any]:
    return {field: getattr(card, field) for field in CARD_FIELDS} | {"affinity": card.affinity.value}
