"""The caps that a match puts on a deck."""

from collections.abc import Mapping
from typing import Final, NamedTuple

from arbiter.core.refusal import General, Refusal
from arbiter.games.clash.decks.cards import number_fault, quote


class Format(NamedTuple):
    max_stage3_cards: int
    max_total_tier: int
    max_total_level: int
    max_total_trait_ranks: int

    @property
    def name(self) -> str:
        """The built-in format that has these caps; empty if none has."""
        return next((name for name, caps in FORMATS.items() if caps == self), "")


# The most that five cards can use.
_UNCAPPED: Final = Format(5, 25, 500, 150)
STANDARD: Final = Format(max_stage3_cards=2, max_total_tier=12, max_total_level=25, max_total_trait_ranks=5)
FORMATS: Final = {"standard": STANDARD, "open": _UNCAPPED._replace(max_stage3_cards=2)}


def load_format(plain: object) -> Format:
    """A Format, a built-in one's name, or a table of caps that replace those of the format it names."""
    if isinstance(plain, Format):
        plain = plain._asdict()
    if isinstance(plain, str):
        plain = {"name": plain}
    if not isinstance(plain, Mapping):
        raise Refusal(General.INVALID_SETTINGS, f"a format is a name or a table of caps, not {quote(plain)}")
    caps = dict(plain)
    name = caps.pop("name", "standard")
    if not isinstance(name, str) or name not in FORMATS:
        raise Refusal(General.INVALID_SETTINGS, f"the formats are {' and '.join(FORMATS)}, not {quote(name)}")
    for cap, value in caps.items():
        if cap not in Format._fields:
            raise Refusal(
                General.INVALID_SETTINGS, f"a format's caps are {', '.join(Format._fields)}, not {quote(cap)}"
            )
        if fault := number_fault(value, 0, getattr(_UNCAPPED, cap)):
            raise Refusal(General.INVALID_SETTINGS, f"{cap} {fault}")
    return FORMATS[name]._replace(**caps)
