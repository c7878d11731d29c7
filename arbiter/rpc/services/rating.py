"""RatingService."""

import re
from typing import Any, Final

from arbiter.core.credentials import is_id
from arbiter.match.header import check_name
from arbiter.rpc.caller import Caller
from arbiter.rpc.services.pages import Page, page_size_of, unknown_page_token
from arbiter.rpc.services.requests import game_name_of
from arbiter.runtime.players.registry import no_such_player
from arbiter.store.leaderboards import TOP, Leaderboards, Place, Standing
from arbiter.store.ratings import Pool, RatingStore
from arbiter.v1 import rating_service_pb2 as pb

# Whether the page is above or below a Place, and that Place.
_PAGE_TOKEN: Final = re.compile(r"(above|below)\.([0-9]{1,9})\.([0-9]{1,9})\.(-?[0-9]{1,18})\.(.+)")


def _token(side: str, standing: Standing) -> str:
    return ".".join(map(str, (side, *standing.place)))


def _pool_of(request: Any) -> Pool:
    return Pool(game_name_of(request), check_name(request.pool, "pool"))


def _message(pool: Pool, standing: Standing) -> pb.PlayerRating:
    place, name, rating = standing
    return pb.PlayerRating(
        player_id=place.player_id,
        name=name,
        game=pool.game,
        pool=pool.name,
        rating=rating.mu,
        uncertainty=rating.sigma,
        score=rating.score,
        matches=rating.matches,
        rank=place.rank,
    )


class RatingService:
    descriptor = pb.DESCRIPTOR.services_by_name["RatingService"]

    def __init__(self, ratings: RatingStore, boards: Leaderboards, private: bool) -> None:
        self._ratings = ratings
        self._boards = boards
        self._private = private

    async def get_rating(self, request: pb.GetRatingRequest, caller: Caller) -> pb.GetRatingResponse:
        self._require_sight(caller)
        pool, player_id = _pool_of(request), request.player_id or caller.require_player().id
        standing = await self._standing(pool, player_id)
        own = caller.player is not None and caller.player.id == player_id
        # A record gives anyone a player's id, and that alone must not give away its name.
        if not (standing.rating.matches or own or caller.stands_for_operator):
            standing = standing._replace(name="")
        return pb.GetRatingResponse(rating=_message(pool, standing))

    async def get_leaderboard(
        self, request: pb.GetLeaderboardRequest, caller: Caller
    ) -> pb.GetLeaderboardResponse:
        self._require_sight(caller)
        pool, size = _pool_of(request), page_size_of(request)
        if request.page_token:
            if not (parts := _PAGE_TOKEN.fullmatch(request.page_token)) or not is_id(parts[5]):
                raise unknown_page_token()
            read = self._boards.above if parts[1] == "above" else self._boards.below
            page = await read(pool, Place(int(parts[2]), int(parts[3]), int(parts[4]), parts[5]), size)
        elif request.around_player_id:
            standing = await self._standing(pool, request.around_player_id)
            page = await self._boards.around(pool, standing.place, size)
        else:
            page = await self._boards.below(pool, TOP, size)
        return pb.GetLeaderboardResponse(
            ratings=[_message(pool, standing) for standing in page.standings],
            next_page_token=_token("below", page.standings[-1]) if page.more_below else "",
            previous_page_token=_token("above", page.standings[0]) if page.more_above else "",
        )

    async def list_rating_pools(
        self, request: pb.ListRatingPoolsRequest, caller: Caller
    ) -> pb.ListRatingPoolsResponse:
        self._require_sight(caller)
        page = Page(request)
        rows = await self._boards.pools(game_name_of(request), page.before, page.rows_to_read)
        response = pb.ListRatingPoolsResponse(next_page_token=page.next_token(rows))
        for row in rows[: page.size]:
            response.pools.add(name=row.name).create_time.FromMilliseconds(row.created_ms)
        return response

    async def reset_rating(self, request: pb.ResetRatingRequest, caller: Caller) -> pb.ResetRatingResponse:
        pool = _pool_of(request)
        if not (is_id(request.player_id) and await self._ratings.reset(pool, request.player_id)):
            raise no_such_player()
        return pb.ResetRatingResponse()

    async def _standing(self, pool: Pool, player_id: str) -> Standing:
        standing = await self._boards.standing(pool, player_id) if is_id(player_id) else None
        if standing is None:
            raise no_such_player()
        return standing

    def _require_sight(self, caller: Caller) -> None:
        """Where matches are private, ratings need a key even on a public server."""
        if self._private and not caller.operator:
            caller.require_player()
