"""A match's format and catalog, and their plain form."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from arbiter.core.refusal import General, Refusal
from arbiter.games.clash.cards import dump_card, load_card, quote
from arbiter.games.clash.catalog import Catalog, built_in_catalog
from arbiter.games.clash.deck import DECK_SIZE
from arbiter.games.clash.draft import Draft
from arbiter.games.clash.formats import Format, load_format


@dataclass(frozen=True, slots=True)
class ClashSettings:
    """A match keeps its whole catalog, so a change to the server's cards never alters it."""

    format: Format
    catalog: Catalog

    def __post_init__(self) -> None:
        # The first card of a cheapest deck is enough: a draft takes it only if the rest can follow.
        draft = Draft(self.catalog, self.format)
        draft.fill(self.catalog.cheapest_first, size=1)
        if not draft.cards:
            raise Refusal(
                General.INVALID_SETTINGS,
                f"no deck is legal: the catalog has no {DECK_SIZE} cards with a total tier of at most "
                f"{self.format.max_total_tier} and at most {self.format.max_stage3_cards} at stage 3",
            )


def load_settings(plain: Mapping[str, Any]) -> ClashSettings:
    for key in plain:
        if key not in ("format", "catalog"):
            raise Refusal(
                General.INVALID_SETTINGS, f"Clash's settings are format and catalog, not {quote(key)}"
            )
    catalog = _load_catalog(plain["catalog"]) if "catalog" in plain else built_in_catalog()
    return ClashSettings(load_format(plain.get("format", "standard")), catalog)


def dump_settings(settings: ClashSettings) -> dict[str, Any]:
    return {"format": settings.format._asdict(), "catalog": [dump_card(card) for card in settings.catalog]}


def _load_catalog(plain: object) -> Catalog:
    if isinstance(plain, Catalog):
        return plain
    if not isinstance(plain, list):
        raise Refusal(General.INVALID_SETTINGS, f"a catalog is a list of cards, not {quote(plain)}")
    try:
        return Catalog(map(load_card, plain))
    except Refusal as refusal:
        raise Refusal(General.INVALID_SETTINGS, refusal.message) from None
