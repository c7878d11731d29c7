"""A match's format, catalog and timing of collapses, and their plain form."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from arbiter.core.refusal import General, Refusal
from arbiter.games.clash.combat.row import CollapseTiming
from arbiter.games.clash.decks.cards import dump_card, load_card, quote
from arbiter.games.clash.decks.catalog import Catalog, built_in_catalog
from arbiter.games.clash.decks.deck import DECK_SIZE
from arbiter.games.clash.decks.draft import DeckDraft
from arbiter.games.clash.decks.formats import Format, load_format


@dataclass(frozen=True, slots=True)
class ClashSettings:
    """A match keeps its whole catalog, so a change to the server's cards never alters it."""

    format: Format
    catalog: Catalog
    collapse: CollapseTiming = CollapseTiming.AT_ONCE

    def __post_init__(self) -> None:
        # The first card of a cheapest deck is enough: a draft takes it only if the rest can follow.
        draft = DeckDraft(self.catalog, self.format)
        draft.fill(self.catalog.cheapest_first, size=1)
        if not draft.cards:
            raise Refusal(
                General.INVALID_SETTINGS,
                f"no deck is legal: the catalog has no {DECK_SIZE} cards with a total tier of at most "
                f"{self.format.max_total_tier} and at most {self.format.max_stage3_cards} at stage 3",
            )


def load_settings(plain: Mapping[str, Any]) -> ClashSettings:
    for key in plain:
        if key not in ("format", "catalog", "collapse"):
            raise Refusal(
                General.INVALID_SETTINGS,
                f"Clash's settings are format, catalog and collapse, not {quote(key)}",
            )
    catalog = _load_catalog(plain["catalog"]) if "catalog" in plain else built_in_catalog()
    collapse = _load_collapse(plain.get("collapse", CollapseTiming.AT_ONCE))
    return ClashSettings(load_format(plain.get("format", "standard")), catalog, collapse)


def dump_settings(settings: ClashSettings) -> dict[str, Any]:
    plain: dict[str, Any] = {
        "format": settings.format._asdict(),
        "catalog": [dump_card(card) for card in settings.catalog],
    }
    # This form is part of each match's commitment, and matches stored without the key must keep theirs.
    if settings.collapse is not CollapseTiming.AT_ONCE:
        plain["collapse"] = settings.collapse.value
    return plain


def _load_collapse(plain: object) -> CollapseTiming:
    if plain not in tuple(CollapseTiming):
        raise Refusal(
            General.INVALID_SETTINGS, f"collapse is {' or '.join(CollapseTiming)}, not {quote(plain)}"
        )
    return CollapseTiming(str(plain))


def _load_catalog(plain: object) -> Catalog:
    if isinstance(plain, Catalog):
        return plain
    if not isinstance(plain, list):
        raise Refusal(General.INVALID_SETTINGS, f"a catalog is a list of cards, not {quote(plain)}")
    try:
        return Catalog(map(load_card, plain))
    except Refusal as refusal:
        raise Refusal(General.INVALID_SETTINGS, refusal.message) from None
