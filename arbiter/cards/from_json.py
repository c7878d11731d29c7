"""The cards of a JSON file."""

import json
from collections.abc import Iterator
from typing import Any

from arbiter.cards.entry import CardEntry, check_extra, field_named, squeeze
from arbiter.games.clash.decks.cards import quote
from arbiter.text.files import refuse


class _Pairs(tuple[tuple[str, Any], ...]):
    """An object with its keys as written, since a dict would hide a repeated one."""

    def __repr__(self) -> str:
        return "{...}"


def json_entries(text: str, file: str) -> Iterator[CardEntry]:
    for number, card in enumerate(_cards_in(_parse(text, file), file), 1):
        entry = CardEntry(f"{file}, card {number}", "field")
        if isinstance(card, str):
            entry.put("id", card)
        elif isinstance(card, _Pairs):
            _read_fields(card, entry)
        else:
            raise refuse(entry.place, f"a card is an object or an id, not {quote(card)}")
        yield entry


def _parse(text: str, file: str) -> object:
    try:
        return json.loads(text, object_pairs_hook=_Pairs)
    except json.JSONDecodeError as error:
        place = f"{file}, line {error.lineno}, column {error.colno}"
        raise refuse(place, f"not JSON: {_cause(error)}") from None
    except (ValueError, RecursionError):
        raise refuse(file, "it holds a number that is too long, or is nested too deeply") from None


def _cause(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if before.endswith(",") and after.startswith(("]", "}")):
        return "remove the comma before this bracket"
    if after.startswith(("//", "/*", "#", "```")):
        return "remove this comment or fence"
    return "it must hold one list of cards" if error.msg == "Extra data" else error.msg


def _cards_in(document: object, file: str) -> list[object]:
    if isinstance(document, _Pairs):
        lists = [value for key, value in document if squeeze(key) in ("cards", "catalog", "deck")]
        document = lists[0] if len(lists) == 1 else None
    if not isinstance(document, list):
        raise refuse(file, 'it must hold a list of cards, or an object with one under "cards"')
    return document


def _read_fields(card: _Pairs, entry: CardEntry) -> None:
    pairs: list[tuple[str, object]] = []
    for key, value in card:
        if squeeze(key) != "traits":
            pairs.append((key, value))
        elif isinstance(value, _Pairs):
            pairs += [(f"trait_{trait}", rank) for trait, rank in value]
        elif value not in (None, []):
            raise entry.refuse("traits", f'must be an object such as {{"hp": 2}}, not {quote(value)}')
    seen = set()
    for key, value in pairs:
        name = field_named(key)
        if name is None:
            check_extra(key, entry.place)
        elif name in seen:
            raise entry.refuse(name, "it is given twice")
        else:
            seen.add(name)
            entry.put(name, value)
