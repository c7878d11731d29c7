"""The questions and answers of the Clash deck tools, to and from protobuf."""

from collections.abc import Iterable, Sequence

from arbiter.core.log import digest_of
from arbiter.games.clash.combat.effects import AFFINITY_BONUSES, LINK_EFFECTS
from arbiter.games.clash.combat.fighter import Fighter
from arbiter.games.clash.combat.line_up import LineUpCard
from arbiter.games.clash.combat.links import Link
from arbiter.games.clash.combat.odds import Odds
from arbiter.games.clash.decks.cards import CardDefinition
from arbiter.games.clash.decks.catalog import Catalog
from arbiter.games.clash.decks.deck import DeckFault, Usage
from arbiter.games.clash.decks.formats import FORMATS, Format
from arbiter.v1 import clash_service_pb2 as service
from arbiter.wire.clash.cards import (
    AFFINITY_NUMBERS,
    read_definition,
    read_traits,
    write_definition,
    write_face,
    write_format,
    write_link,
    write_traits,
)
from arbiter.wire.clash.events import SIDE_NUMBERS


def read_cards(messages: Iterable[service.LineUpCard]) -> list[LineUpCard]:
    return [
        LineUpCard(
            read_definition(card.definition) if card.HasField("definition") else card.card_id,
            card.level,
            read_traits(card.traits),
        )
        for card in messages
    ]


def catalog_response(cards: Iterable[CardDefinition], next_page_token: str) -> service.ListCatalogResponse:
    out = service.ListCatalogResponse(next_page_token=next_page_token)
    for card in cards:
        write_definition(card, out.cards.add())
    for caps in FORMATS.values():
        write_format(caps, out.formats.add())
    return out


def rules_response() -> service.DescribeRulesResponse:
    out, numbers = service.DescribeRulesResponse(), AFFINITY_NUMBERS
    for (attacker, defender), bonus in AFFINITY_BONUSES.items():
        out.affinity_bonuses.add(attacker=numbers[attacker], defender=numbers[defender], bonus=bonus)
    for effect in LINK_EFFECTS:
        out.link_effects.add(**effect._asdict() | {"affinity": numbers[effect.affinity]})
    return out


def verdict_response(faults: Iterable[DeckFault], caps: Format, usage: Usage) -> service.ValidateDeckResponse:
    out = service.ValidateDeckResponse(usage=service.DeckUsage(**usage._asdict()))
    write_format(caps, out.format)
    for fault in faults:
        kind = service.DeckFault.Kind.Value(f"KIND_{fault.kind.name}")
        out.faults.add(kind=kind, lane=fault.lane, message=fault.message)
    return out


def faces_response(fighters: Iterable[Fighter]) -> service.GetFacesResponse:
    out = service.GetFacesResponse()
    for fighter in fighters:
        write_face(fighter.face(), out.faces.add())
    return out


def links_response(links: Iterable[Link]) -> service.GetLinksResponse:
    out = service.GetLinksResponse()
    for link in links:
        write_link(link, out.links.add())
    return out


def battle_response(winner: int | None, log: Sequence[str], seed: str) -> service.ResolveBattleResponse:
    """All but the events."""
    return service.ResolveBattleResponse(
        winner=SIDE_NUMBERS[winner], log=log, digest=digest_of(log), seed=seed
    )


def odds_response(odds: Odds) -> service.EstimateOddsResponse:
    return service.EstimateOddsResponse(odds=_odds_message(odds))


def order_response(
    best: Iterable[Fighter], catalog: Catalog, odds: Odds, given_odds: Odds
) -> service.FindBestOrderResponse:
    out = service.FindBestOrderResponse(odds=_odds_message(odds), given_odds=_odds_message(given_odds))
    for fighter in best:
        card = out.best.cards.add(level=fighter.level)
        write_traits(fighter.traits, card.traits)
        if catalog.get(fighter.id) == fighter.card:
            card.card_id = fighter.id
        else:
            write_definition(fighter.card, card.definition)
    return out


def _odds_message(odds: Odds) -> service.Odds:
    low, high = odds.interval
    return service.Odds(
        battles=odds.battles,
        wins=odds.wins,
        draws=odds.draws,
        losses=odds.losses,
        score=odds.score,
        score_low=low,
        score_high=high,
    )
