"""The questions and answers of the Clash deck tools, to and from protobuf."""

from collections.abc import Iterable, Sequence

from arbiter.core.log import digest_of
from arbiter.games.clash.combat.effects import AFFINITY_BONUSES, LINK_EFFECTS
from arbiter.games.clash.combat.fighter import Fighter
from arbiter.games.clash.combat.line_up import LineUpCard
from arbiter.games.clash.combat.links import Link, effect_of
from arbiter.games.clash.combat.odds import Odds
from arbiter.games.clash.decks.cards import Affinity, CardDefinition
from arbiter.games.clash.decks.catalog import Catalog
from arbiter.games.clash.decks.deck import DeckFault, Usage
from arbiter.games.clash.decks.formats import FORMATS, Format
from arbiter.v1 import clash_pb2
from arbiter.v1 import clash_service_pb2 as service
from arbiter.wire import alike
from arbiter.wire.clash.cards import read_definition, read_traits, write_format, write_traits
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
    alike.write_each(cards, out.cards)
    for caps in FORMATS.values():
        write_format(caps, out.formats.add())
    return out


def rules_response() -> service.DescribeRulesResponse:
    out, numbers = service.DescribeRulesResponse(), alike.numbers_of(Affinity, clash_pb2.Affinity.DESCRIPTOR)
    for (attacker, defender), bonus in AFFINITY_BONUSES.items():
        out.affinity_bonuses.add(attacker=numbers[attacker], defender=numbers[defender], bonus=bonus)
    alike.write_each(LINK_EFFECTS, out.link_effects)
    return out


def verdict_response(faults: Iterable[DeckFault], caps: Format, usage: Usage) -> service.ValidateDeckResponse:
    out = service.ValidateDeckResponse(usage=service.DeckUsage(**usage._asdict()))
    write_format(caps, out.format)
    alike.write_each(faults, out.faults)
    return out


def faces_response(fighters: Iterable[Fighter]) -> service.GetFacesResponse:
    out = service.GetFacesResponse()
    alike.write_each(map(Fighter.face, fighters), out.faces)
    return out


def links_response(links: Iterable[Link]) -> service.GetLinksResponse:
    out = service.GetLinksResponse()
    for link in links:
        alike.write(link, out.links.add(effect=effect_of(link)))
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
            alike.write(fighter.card, card.definition)
    return out


def _odds_message(odds: Odds) -> service.Odds:
    low, high = odds.interval
    out = service.Odds(battles=odds.battles, score=odds.score, score_low=low, score_high=high)
    alike.write(odds, out)
    return out
