"""ClashService."""

import secrets
from dataclasses import replace
from typing import Any, Final

from arbiter.core.log import log_of
from arbiter.core.randomness import seed_from_text
from arbiter.core.refusal import General, Refusal
from arbiter.games.clash import CLASH, Catalog, ClashSettings
from arbiter.games.clash.combat.battle import Battle
from arbiter.games.clash.combat.fighter import Fighter
from arbiter.games.clash.combat.line_up import check_line_up_size, field_cards, field_line_up
from arbiter.games.clash.combat.links import links_of
from arbiter.games.clash.combat.odds import (
    DEFAULT_BATTLES,
    DEFAULT_BATTLES_PER_ORDER,
    DEFAULT_SEED,
    Odds,
    Series,
    best_order,
    order_trials,
)
from arbiter.games.clash.decks.collection import load_collection, unowned
from arbiter.games.clash.decks.deck import faults_of, usage_of
from arbiter.rpc.caller import Caller
from arbiter.rpc.services.pages import MAX_PAGE_SIZE, unknown_page_token
from arbiter.rpc.services.requests import chosen_seed_of
from arbiter.runtime.costs.slicing import slices
from arbiter.runtime.lobby.modes import Modes
from arbiter.runtime.matches.registry import Matches
from arbiter.runtime.players.registry import Players
from arbiter.runtime.worker_pool import WorkerPool
from arbiter.store.collections import CollectionStore, Owner
from arbiter.v1 import clash_service_pb2 as pb
from arbiter.wire.clash import tools
from arbiter.wire.clash.cards import read_collapse, read_deck, read_format
from arbiter.wire.clash.events import write_event

CATALOG_PAGE_SIZE: Final = 100
MAX_FACES: Final = 200
MAX_BATTLES: Final = 20_000
MAX_BATTLES_PER_ORDER: Final = 200
# Leaves room for "/i", so that ResolveBattle takes the seed of any battle of the odds.
MAX_ODDS_SEED_BYTES: Final = 200
# All that a cancelled call can still cost.
SLICE_BATTLES: Final = 100
SLICE_EVENTS: Final = 200


class ClashService:
    descriptor = pb.DESCRIPTOR.services_by_name["ClashService"]

    def __init__(
        self,
        modes: Modes,
        matches: Matches,
        players: Players,
        collections: CollectionStore,
        workers: WorkerPool,
    ) -> None:
        self._modes = modes
        self._matches = matches
        self._players = players
        self._collections = collections
        self._workers = workers

    async def list_catalog(self, request: pb.ListCatalogRequest, caller: Caller) -> pb.ListCatalogResponse:
        catalog = (await self._settings(request, caller)).catalog
        # A token is the id of its page's first card, so it holds on any replica with this catalog.
        cards, start = catalog.cards, 0
        if request.page_token:
            first = catalog.get(request.page_token)
            if first is None:
                raise unknown_page_token()
            start = cards.index(first)
        end = start + min(request.page_size or CATALOG_PAGE_SIZE, MAX_PAGE_SIZE)
        return tools.catalog_response(cards[start:end], cards[end].id if end < len(cards) else "")

    async def describe_rules(
        self, request: pb.DescribeRulesRequest, caller: Caller
    ) -> pb.DescribeRulesResponse:
        return tools.rules_response()

    async def validate_deck(self, request: pb.ValidateDeckRequest, caller: Caller) -> pb.ValidateDeckResponse:
        (settings, owned_only), deck = await self._terms(request, caller), read_deck(request.deck)
        caps = read_format(request.format) if request.HasField("format") else settings.format
        faults = faults_of(deck, settings.catalog, caps)
        player_id = caller.own_id() if owned_only else ""
        if request.player_id:
            caller.require_operator_or(request.player_id)
            player_id = (await self._players.get(request.player_id)).id
        if player_id:
            [stored] = (await self._collections.read([Owner(player_id, CLASH.name)])).values()
            faults += unowned(deck, load_collection(stored, [card.card_id for card in deck.cards]))
        return tools.verdict_response(faults, caps, usage_of(deck, settings.catalog))

    async def get_faces(self, request: pb.GetFacesRequest, caller: Caller) -> pb.GetFacesResponse:
        _at_most(len(request.cards), MAX_FACES, "the number of cards")
        settings, cards = await self._settings(request, caller), tools.read_cards(request.cards)
        return tools.faces_response(field_cards(cards, settings.catalog, "cards"))

    async def get_links(self, request: pb.GetLinksRequest, caller: Caller) -> pb.GetLinksResponse:
        settings = await self._settings(request, caller)
        return tools.links_response(links_of(_field(request.line_up, settings.catalog, "line_up")))

    async def resolve_battle(
        self, request: pb.ResolveBattleRequest, caller: Caller
    ) -> pb.ResolveBattleResponse:
        sides = _sides(request, await self._settings(request, caller))
        text = request.seed or secrets.token_hex(8)
        events: list[Any] = []
        battle = Battle(sides.a, sides.b, sides.collapse)
        winner = battle.fight(chosen_seed_of(request) or seed_from_text(text), events)
        response = tools.battle_response(winner, log_of(events), text)
        async for some in slices(events, SLICE_EVENTS):
            for event in some:
                write_event(event, response.events.add())
        return response

    async def estimate_odds(self, request: pb.EstimateOddsRequest, caller: Caller) -> pb.EstimateOddsResponse:
        sides = _sides(request, await self._settings(request, caller))
        battles = _at_most(request.battles or DEFAULT_BATTLES, MAX_BATTLES, "battles")
        series = replace(sides, seed=_odds_seed(request.seed), battles=battles)
        return tools.odds_response(await self._fight(series))

    async def find_best_order(
        self, request: pb.FindBestOrderRequest, caller: Caller
    ) -> pb.FindBestOrderResponse:
        settings = await self._settings(request, caller)
        given = replace(_sides(request, settings), seed=_odds_seed(request.seed))
        battles = request.battles_per_order or DEFAULT_BATTLES_PER_ORDER
        trials = order_trials(given, _at_most(battles, MAX_BATTLES_PER_ORDER, "battles_per_order"))
        best = best_order(trials, [await self._fight(trial) for trial in trials])
        odds, given_odds = await self._fight(replace(given, a=best)), await self._fight(given)
        return tools.order_response(best, settings.catalog, odds, given_odds)

    async def _settings(self, request: Any, caller: Caller) -> ClashSettings:
        return (await self._terms(request, caller))[0]

    async def _terms(self, request: Any, caller: Caller) -> tuple[ClashSettings, bool]:
        """The settings of the request's match or mode, or the server's; and if it takes only owned cards."""
        if request.match_id and request.mode:
            raise Refusal(General.INVALID_REQUEST, "set only one of match_id and mode")
        if request.match_id:
            match = await self._matches.read(request.match_id)
            caller.require_sight_of(match)
            setup, owned_only = match.header.setup, match.options.owned_cards_only
        elif request.mode:
            caller.require_key_unless_public()
            mode = await self._modes.get(request.mode)
            setup, owned_only = mode.setup, mode.owned_cards_only
        else:
            setup, owned_only = self._modes.house_setup(CLASH.name), False
        if setup.game is not CLASH:
            named = "mode" if request.mode else "match"
            raise Refusal(General.INVALID_REQUEST, f"that is a {setup.game.name} {named}")
        return setup.settings, owned_only

    async def _fight(self, series: Series) -> Odds:
        odds = Odds()
        for part in series.slices(SLICE_BATTLES):
            odds += await self._workers.run(Series.fight, part)
        return odds


def _field(line_up: pb.LineUp, catalog: Catalog, name: str) -> list[Fighter]:
    check_line_up_size(len(line_up.cards), name)
    return field_line_up(tools.read_cards(line_up.cards), catalog, name)


def _sides(
    request: pb.ResolveBattleRequest | pb.EstimateOddsRequest | pb.FindBestOrderRequest,
    settings: ClashSettings,
) -> Series:
    """The request's two line-ups and its timing of collapses."""
    a, b = _field(request.a, settings.catalog, "a"), _field(request.b, settings.catalog, "b")
    return Series(a, b, collapse=read_collapse(request.collapse, settings.collapse))


def _at_most(number: int, most: int, field: str) -> int:
    if number > most:
        raise Refusal(General.INVALID_REQUEST, f"{field} is at most {most}, not {number}")
    return number


def _odds_seed(seed: str) -> str:
    if len(seed.encode()) > MAX_ODDS_SEED_BYTES:
        raise Refusal(General.INVALID_REQUEST, f"seed has over {MAX_ODDS_SEED_BYTES} bytes")
    return seed or DEFAULT_SEED
