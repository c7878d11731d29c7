"""ClashService."""

import secrets
from typing import Any, Final

from arbiter.core.randomness import seed_from_text
from arbiter.core.refusal import General, Refusal
from arbiter.games.clash import Catalog
from arbiter.games.clash.battle import Battle
from arbiter.games.clash.deck import faults_of, usage_of
from arbiter.games.clash.fighter import Fighter
from arbiter.games.clash.line_up import check_line_up_size, field_cards, field_line_up
from arbiter.games.clash.links import links_of
from arbiter.games.clash.odds import (
    DEFAULT_BATTLES,
    DEFAULT_BATTLES_PER_ORDER,
    DEFAULT_SEED,
    Odds,
    Series,
    best_order,
    order_trials,
)
from arbiter.rpc.caller import Caller
from arbiter.rpc.services.requests import MAX_PAGE_SIZE, chosen_seed_of
from arbiter.runtime.worker_pool import WorkerPool
from arbiter.v1 import clash_service_pb2 as pb
from arbiter.wire.clash import tools
from arbiter.wire.clash.cards import read_deck, read_format

CATALOG_PAGE_SIZE: Final = 100
MAX_FACES: Final = 200
MAX_BATTLES: Final = 20_000
MAX_BATTLES_PER_ORDER: Final = 200
# Leaves room for "/i", so that ResolveBattle takes the seed of any battle of the odds.
MAX_ODDS_SEED_BYTES: Final = 200
# All that a cancelled call can still cost.
SLICE_BATTLES: Final = 100


class ClashService:
    descriptor = pb.DESCRIPTOR.services_by_name["ClashService"]

    def __init__(self, catalog: Catalog, workers: WorkerPool) -> None:
        self._catalog = catalog
        self._workers = workers

    async def list_catalog(self, request: pb.ListCatalogRequest, caller: Caller) -> pb.ListCatalogResponse:
        # A token is the id of its page's first card, so it holds on any replica with this catalog.
        cards, start = self._catalog.cards, 0
        if request.page_token:
            first = self._catalog.get(request.page_token)
            if first is None:
                raise Refusal(General.INVALID_REQUEST, "page_token is not one that this server gave")
            start = cards.index(first)
        end = start + min(request.page_size or CATALOG_PAGE_SIZE, MAX_PAGE_SIZE)
        return tools.catalog_response(cards[start:end], cards[end].id if end < len(cards) else "")

    async def validate_deck(self, request: pb.ValidateDeckRequest, caller: Caller) -> pb.ValidateDeckResponse:
        deck, caps = read_deck(request.deck), read_format(request.format)
        faults = faults_of(deck, self._catalog, caps)
        return tools.verdict_response(faults, caps, usage_of(deck, self._catalog))

    async def get_faces(self, request: pb.GetFacesRequest, caller: Caller) -> pb.GetFacesResponse:
        _at_most(len(request.cards), MAX_FACES, "the number of cards")
        cards = tools.read_cards(request.cards)
        return tools.faces_response(field_cards(cards, self._catalog, "cards"))

    async def get_links(self, request: pb.GetLinksRequest, caller: Caller) -> pb.GetLinksResponse:
        return tools.links_response(links_of(self._field(request.line_up, "line_up")))

    async def resolve_battle(
        self, request: pb.ResolveBattleRequest, caller: Caller
    ) -> pb.ResolveBattleResponse:
        battle = Battle(self._field(request.a, "a"), self._field(request.b, "b"))
        text = request.seed or secrets.token_hex(8)
        events: list[Any] = []
        winner = battle.fight(chosen_seed_of(request) or seed_from_text(text), events)
        return tools.battle_response(winner, events, text)

    async def estimate_odds(self, request: pb.EstimateOddsRequest, caller: Caller) -> pb.EstimateOddsResponse:
        a, b, seed = self._field(request.a, "a"), self._field(request.b, "b"), _odds_seed(request.seed)
        battles = _at_most(request.battles or DEFAULT_BATTLES, MAX_BATTLES, "battles")
        return tools.odds_response(await self._fight(Series(a, b, seed, battles)))

    async def find_best_order(
        self, request: pb.FindBestOrderRequest, caller: Caller
    ) -> pb.FindBestOrderResponse:
        a, b, seed = self._field(request.a, "a"), self._field(request.b, "b"), _odds_seed(request.seed)
        battles = request.battles_per_order or DEFAULT_BATTLES_PER_ORDER
        trials = order_trials(a, b, seed, _at_most(battles, MAX_BATTLES_PER_ORDER, "battles_per_order"))
        best = best_order(trials, [await self._fight(trial) for trial in trials])
        odds, given_odds = await self._fight(Series(best, b, seed)), await self._fight(Series(a, b, seed))
        return tools.order_response(best, self._catalog, odds, given_odds)

    def _field(self, line_up: pb.LineUp, name: str) -> list[Fighter]:
        check_line_up_size(len(line_up.cards), name)
        return field_line_up(tools.read_cards(line_up.cards), self._catalog, name)

    async def _fight(self, series: Series) -> Odds:
        odds = Odds()
        for part in series.slices(SLICE_BATTLES):
            odds += await self._workers.run(Series.fight, part)
        return odds


def _at_most(number: int, most: int, field: str) -> int:
    if number > most:
        raise Refusal(General.INVALID_REQUEST, f"{field} is at most {most}, not {number}")
    return number


def _odds_seed(seed: str) -> str:
    if len(seed.encode()) > MAX_ODDS_SEED_BYTES:
        raise Refusal(General.INVALID_REQUEST, f"seed has over {MAX_ODDS_SEED_BYTES} bytes")
    return seed or DEFAULT_SEED
