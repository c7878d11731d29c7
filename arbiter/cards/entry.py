"""One card as a file gives it, in either format, and how its values are read."""

import re
import unicodedata
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Final

from arbiter.core.refusal import Refusal
from arbiter.games.clash.decks.cards import CARD_FIELDS, Traits, quote
from arbiter.text.files import refuse

TRAIT_FIELDS: Final = tuple(f"trait_{trait}" for trait in Traits._fields)
_FIELDS: Final = {
    **{name.replace("_", ""): name for name in (*CARD_FIELDS, *TRAIT_FIELDS, "level", "lane")},
    **{name.replace("trait_", "traits"): name for name in TRAIT_FIELDS},
    "cardid": "id",
    "lvl": "level",
}
_PADDING: Final = re.compile(r"^[\s\u200b\ufeff]+|(?<![\s\u200b\ufeff])[\s\u200b\ufeff]+$")
_MAX_NUMBER_CHARS: Final = 40
_PLAIN: Final = re.compile(r"[+-]?[0-9]+([.,][0-9]*)?([eE][+-]?[0-9]{1,2})?")
_GROUPED: Final = re.compile(r"([1-9][0-9]{0,2}([,. '\u2019])[0-9]{3}(?:\2[0-9]{3})*)((?!\2)[.,][0-9]+)?")


def trim(text: str) -> str:
    return _PADDING.sub("", text)


def squeeze(heading: str) -> str:
    """The letters of a heading, so that "Raw ATK", "rawAtk" and "raw_atk" are one."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", heading).casefold()))


def field_named(heading: str) -> str | None:
    return _FIELDS.get(squeeze(heading))


def check_extra(heading: str, place: str) -> None:
    """Other headings are ignored, but to ignore a misspelt trait would quietly weaken a card."""
    if squeeze(heading).startswith("trait"):
        raise refuse(place, f"{quote(heading)} is not one of {', '.join(TRAIT_FIELDS)}")


@dataclass
class CardEntry:
    # Such as "cards.csv, row 3".
    place: str
    # "column" or "field".
    noun: str
    # True in a comma-separated file, which no program that writes decimal commas saves.
    commas_group_digits: bool = False
    # By field. A blank value is left out.
    values: dict[str, object] = field(default_factory=dict)

    def put(self, name: str, value: object) -> None:
        value = trim(value) if isinstance(value, str) else value
        if value is not None and value != "":
            self.values[name] = value

    def refuse(self, name: str, problem: str) -> Refusal:
        return refuse(f"{self.place}, {self.noun} {name}", problem)

    def word(self, name: str) -> object:
        """An id or an affinity, in lower case. Any other kind of value is left for its range to refuse."""
        value = self.values[name]
        return unicodedata.normalize("NFKC", str(value)).lower() if type(value) in (str, int) else value

    def number(self, name: str) -> object:
        """An int, if the value is a whole number. Any other value is left for its range to refuse."""
        value = self.values.get(name, 0)
        if not isinstance(value, str | float):
            return value
        text = unicodedata.normalize("NFKC", str(value))
        if name == "dodge":
            text = text.removesuffix("%").rstrip()
        if len(text) > _MAX_NUMBER_CHARS:
            return value
        if grouped := _GROUPED.fullmatch(text):
            digits, mark, fraction = grouped.groups("")
            could_be_decimal = mark == "." or (mark == "," and not self.commas_group_digits)
            if could_be_decimal and not fraction and digits.count(mark) == 1:
                if isinstance(value, float):
                    return value
                raise self.refuse(
                    name,
                    f"{quote(value)} is ambiguous, since {quote(mark)} may mark thousands or decimals; "
                    "write a whole number with no separator",
                )
            text = digits.replace(mark, "") + fraction
        if not _PLAIN.fullmatch(text):
            return value
        number = Decimal(text.replace(",", "."))
        return int(number) if number == number.to_integral_value() else value
