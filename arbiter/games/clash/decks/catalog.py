"""The cards that decks are made of."""

import json
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from typing import Any, Final

from arbiter.core.refusal import General, Refusal
from arbiter.games.clash.decks.cards import CardDefinition, load_card, quote

MAX_CATALOG_CARDS: Final = 500


class Catalog:
    """An immutable list of cards with different ids. Iterate over it, or look a card up by its id."""

    def __init__(self, cards: Iterable[CardDefinition]) -> None:
        self.cards = tuple(cards)
        if len(self.cards) > MAX_CATALOG_CARDS:
            raise Refusal(
                General.INVALID_SETTINGS,
                f"a catalog has at most {MAX_CATALOG_CARDS} cards, not {len(self.cards)}",
            )
        self._by_id: dict[str, CardDefinition] = {}
        for card in self.cards:
            if card.id in self._by_id:
                raise Refusal(General.INVALID_SETTINGS, f"the catalog has {quote(card.id)} twice")
            self._by_id[card.id] = card
        self.cheapest_first = tuple(sorted(self.cards, key=lambda card: card.tier))
        # Catalogs key several caches, so the hash is worked out once.
        self._hash = hash(self.cards)

    def get(self, card_id: str) -> CardDefinition | None:
        return self._by_id.get(card_id)

    def __getitem__(self, card_id: str) -> CardDefinition:
        return self._by_id[card_id]

    def __iter__(self) -> Iterator[CardDefinition]:
        return iter(self.cards)

    def __len__(self) -> int:
        return len(self.cards)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Catalog) and self.cards == other.cards)

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        # Another process hashes text differently.
        return Catalog, (self.cards,)

    def __repr__(self) -> str:
        return f"<Catalog of {len(self.cards)} cards>"


@cache
def built_in_catalog() -> Catalog:
    text = files("arbiter.games.clash.decks").joinpath("catalog.json").read_text(encoding="utf-8")
    return Catalog(map(load_card, json.loads(text)))
