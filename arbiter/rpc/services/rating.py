"""RatingService."""

import re
from typing import Final

from arbiter.core.credentials import is_id
from arbiter.rpc.caller import Caller
from arbiter.rpc.services.pages import page_size_of, unknown_page_token
from arbiter.rpc.services.requests import game_name_of
from arbiter.runtime.players.registry import no_such_player
from arbiter.store.ratings import TOP, BoardPlace, BoardRow, RatingStore
from arbiter.v1 import rating_service_pb2 as pb

# The BoardPlace of the last player on the page before.
_PAGE_TOKEN: Final = re.compile(r"([0-9]{1,9})\.(-?[0-9]{1,18})\.(.+)")


def _place_of(token: str) -> BoardPlace:
    if not (parts := _PAGE_TOKEN.fullmatch(token)) or not is_id(parts[3]):
        raise unknown_page_token()
    return BoardPlace(int(parts[1]), int(parts[2]), parts[3])


def _message(game: str, standing: BoardRow) -> pb.PlayerRating:
    place, name, rating = standing
    return pb.PlayerRating(
        player_id=place.player_id,
        name=name,
        game=game,
        rating=rating.mu,
        uncertainty=rating.sigma,
        score=rating.score,
        matches=rating.matches,
        rank=place.rank,
    )


class RatingService:
    descriptor = pb.DESCRIPTOR.services_by_name["RatingService"]

    def __init__(self, ratings: RatingStore, private: bool) -> None:
        self._ratings = ratings
        self._private = private

    async def get_rating(self, request: pb.GetRatingRequest, caller: Caller) -> pb.GetRatingResponse:
        self._require_sight(caller)
        game, player_id = game_name_of(request), request.player_id or caller.require_player().id
        standing = await self._ratings.standing(game, player_id) if is_id(player_id) else None
        if standing is None:
            raise no_such_player()
        own = caller.player is not None and caller.player.id == player_id
        # A record gives anyone a player's id, and that alone must not give away its name.
        if not (standing.rating.matches or own or caller.stands_for_operator):
            standing = standing._replace(name="")
        return pb.GetRatingResponse(rating=_message(game, standing))

    async def get_leaderboard(
        self, request: pb.GetLeaderboardRequest, caller: Caller
    ) -> pb.GetLeaderboardResponse:
        self._require_sight(caller)
        game, size = game_name_of(request), page_size_of(request)
        after = _place_of(request.page_token) if request.page_token else TOP
        # One row more than the page shows whether another page follows.
        rows = await self._ratings.leaderboard(game, after, size + 1)
        return pb.GetLeaderboardResponse(
            ratings=[_message(game, standing) for standing in rows[:size]],
            next_page_token=".".join(map(str, rows[size - 1].place)) if len(rows) > size else "",
        )

    def _require_sight(self, caller: Caller) -> None:
        """Where matches are private, ratings need a key even on a public server."""
        if self._private and not caller.operator:
            caller.require_player()
