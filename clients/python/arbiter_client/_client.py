"""The asynchronous client. Its calls take the fields of the contract's requests, and give its messages."""

# `call` gives Any, and each method's annotation says what it is.
# mypy: disable-error-code="no-any-return"

from collections.abc import AsyncGenerator, AsyncIterable, Callable, Iterable, Mapping
from contextlib import aclosing
from functools import partial
from typing import Any, Self

import grpc

from arbiter.core.errors import ArbiterError, refused
from arbiter.core.refusal import Refusal, invalid_request
from arbiter.games.clash import Deck, DeckCard
from arbiter.games.clash.decks.deck import deck_equal_to
from arbiter.games.color_clash import Move
from arbiter.v1 import match_service_pb2 as pb
from arbiter.v1.lobby_service_pb2 import CreateTableResponse, GetInvitationResponse, Invitation, Seating
from arbiter.v1.match_pb2 import Action, Match, MatchView
from arbiter.v1.mode_service_pb2 import Mode
from arbiter.v1.player_service_pb2 import (
    CreatePlayerResponse,
    IssueKeyResponse,
    KeyInfo,
    Player,
    SetCollectionRequest,
)
from arbiter.v1.rating_service_pb2 import GetLeaderboardResponse, PlayerRating, RatingPool
from arbiter.v1.record_pb2 import Record
from arbiter.v1.tournament_service_pb2 import Tournament
from arbiter.wire.clash import codec as clash
from arbiter.wire.clash.cards import read_collection, write_deck_cards
from arbiter.wire.codec import Codec
from arbiter.wire.color_clash import codec as color_clash
from arbiter_client._connection import Connection
from arbiter_client._play import Play
from arbiter_client._result import SeatResult
from arbiter_client._seat import Bots, PythonSeat
from arbiter_client._tls import Tls


class Client:
    """One connection to an arbiter, or to a load balancer in front of several.

    `key` is a player's or an operator's, and goes with every call that is given no seat token. While the
    server is unavailable a call is tried again for `retry_seconds`, and then fails with an ArbiterError.

    No key or token goes beyond loopback without `tls`, unless `trusted_network` says that none can be read.
    """

    def __init__(
        self,
        address: str = "127.0.0.1:50051",
        *,
        key: str = "",
        tls: Tls | None = None,
        trusted_network: bool = False,
        retry_seconds: float = 60.0,
    ) -> None:
        self._connection = Connection(address, key, tls, trusted_network, retry_seconds)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._connection.close()

    @property
    def channel(self) -> grpc.aio.Channel:
        """For the generated stubs in `arbiter.v1`. Their calls get neither the key nor retries."""
        return self._connection.channel

    async def play(
        self,
        bot: Bots,
        tokens: Iterable[str] | AsyncIterable[str] | None = None,
        *,
        seed: str = "",
        on_error: Callable[[ArbiterError], object] | None = None,
    ) -> AsyncGenerator[SeatResult, None]:
        """Plays seats with a new `bot()` for each, and yields each seat's result when its match ends.

        With `tokens` it plays those seats and ends after the last: empty tokens are skipped, and an
        asynchronous iterable adds seats during play. Without, it plays every seat that the client's player
        key has or gets, and never ends by itself. `seed` fixes `view.rng`.

        A bot's exception, an illegal action or a wrong token is raised, which ends all play. With
        `on_error` it goes there instead, and only that match is left unplayed.
        """
        play = Play(self._connection, partial(PythonSeat, bot, seed), on_error)
        async with aclosing(play.run(tokens)) as results:
            async for result in results:
                yield result

    async def call(self, method: str, /, *, token: str = "", **fields: Any) -> Any:
        """Any unary call of the contract by its name, such as "ValidateDeck". It fills in `request_id`."""
        return await self._connection.call(method, token, fields)

    async def list_all(self, method: str, /, **fields: Any) -> AsyncGenerator[Any, None]:
        """The items of every page of a paged call, such as "ListPlayers"."""
        while True:
            page = await self.call(method, **fields)
            items = next(field for field in page.DESCRIPTOR.fields if field.is_repeated)
            for item in getattr(page, items.name):
                yield item
            if not page.next_page_token:
                return
            fields["page_token"] = page.next_page_token

    async def create_player(self, name: str = "", *, external_id: str = "") -> CreatePlayerResponse:
        """The player and its first key. However often it is retried, it creates one player."""
        return await self.call("CreatePlayer", name=name, external_id=external_id)

    async def get_player(self, player_id: str = "", *, external_id: str = "") -> Player:
        return (await self.call("GetPlayer", player_id=player_id, external_id=external_id)).player

    async def rename_player(self, player_id: str, name: str) -> Player:
        return (await self.call("RenamePlayer", player_id=player_id, name=name)).player

    async def revoke_player(self, player_id: str) -> Player:
        """Ends all the player's keys and seat tokens, for good."""
        return (await self.call("RevokePlayer", player_id=player_id)).player

    async def delete_player(self, player_id: str) -> None:
        """Forfeits the player's seats, and erases it and its name in every match, for good."""
        await self.call("DeletePlayer", player_id=player_id)

    async def issue_key(self, player_id: str, *, lifetime_seconds: int = 0) -> IssueKeyResponse:
        """One more key for the player. With no lifetime, it works until it is revoked."""
        return await self.call("IssueKey", player_id=player_id, lifetime_seconds=lifetime_seconds)

    async def list_keys(self, player_id: str) -> list[KeyInfo]:
        return list((await self.call("ListKeys", player_id=player_id)).keys)

    async def revoke_key(self, player_id: str, key_id: str) -> None:
        await self.call("RevokeKey", player_id=player_id, key_id=key_id)

    async def set_mode(self, mode: Mode | None = None, /, **fields: Any) -> Mode:
        """Takes a Mode, such as one from `get_mode`, or else its fields. It replaces all of the old terms."""
        if mode is not None and fields:
            raise TypeError("give a Mode or its fields, not both")
        return (await self.call("SetMode", mode=fields if mode is None else mode)).mode

    async def get_mode(self, name: str) -> Mode:
        """With its own catalog, if it has one."""
        return (await self.call("GetMode", name=name)).mode

    async def list_modes(self) -> list[Mode]:
        return list((await self.call("ListModes")).modes)

    async def delete_mode(self, name: str) -> None:
        await self.call("DeleteMode", name=name)

    async def set_collection(self, player_id: str, cards: Iterable[DeckCard | str]) -> None:
        """Replaces the Clash cards that the player owns, each at the highest level and ranks it may field."""
        request = SetCollectionRequest()
        try:
            write_deck_cards(deck_equal_to(Deck(cards)).cards, request.cards)
        except (Refusal, ValueError):
            wrong = "a collection holds ids and DeckCards, whose levels and ranks are whole numbers from 0"
            raise refused(invalid_request(wrong)) from None
        await self.call("SetCollection", player_id=player_id, cards=request.cards)

    async def get_collection(self, player_id: str = "") -> Mapping[str, DeckCard]:
        """The Clash cards that a player owns, by id. With no id, those of the client's player."""
        return read_collection((await self.call("GetCollection", player_id=player_id)).cards)

    async def create_match(self, /, **fields: Any) -> pb.CreateMatchResponse:
        """Takes the fields of a CreateMatchRequest. However often it is retried, it creates one match."""
        return await self.call("CreateMatch", **fields)

    async def quick_match(self, /, **fields: Any) -> Seating:
        """Takes the fields of a QuickMatchRequest, and waits for a seat."""
        async with aclosing(self._connection.stream("QuickMatch", "", fields)) as updates:
            while not (update := await anext(updates)).HasField("seating"):
                pass
        return update.seating

    async def create_table(self, /, **fields: Any) -> CreateTableResponse:
        """Takes the fields of a CreateTableRequest. However often it is retried, it creates one table."""
        return await self.call("CreateTable", **fields)

    async def get_invitation(self, invitation_code: str) -> GetInvitationResponse:
        """The match and seat that a code stands for. It changes nothing."""
        return await self.call("GetInvitation", invitation_code=invitation_code)

    def list_invitations(self) -> AsyncGenerator[Invitation, None]:
        """The open invitations that are addressed to the client's player, newest first."""
        return self.list_all("ListInvitations")

    async def accept_invitation(
        self, match_id: str = "", *, invitation_code: str = "", name: str = ""
    ) -> Seating:
        """Takes the seat that is addressed to the client's player, or else the one that a code stands for."""
        fields = {"match_id": match_id, "invitation_code": invitation_code, "name": name}
        return (await self.call("AcceptInvitation", **fields)).seating

    async def decline_invitation(self, match_id: str) -> None:
        await self.call("DeclineInvitation", match_id=match_id)

    async def rematch(self, match_id: str) -> Seating:
        """Offers a rematch, or accepts the one that another player has offered. It does not wait."""
        return (await self.call("Rematch", match_id=match_id)).seating

    async def get_match(
        self, match_id: str, *, token: str = "", seat: int | None = None, with_presence: bool = False
    ) -> pb.GetMatchResponse:
        return await self.call(
            "GetMatch", token=token, match_id=match_id, seat=seat, with_presence=with_presence
        )

    async def submit(
        self, match_id: str, decision: int, action: Move | Deck, *, token: str = "", seat: int | None = None
    ) -> pb.SubmitActionResponse:
        message = Action()
        try:
            codec: Codec = clash.CODEC if isinstance(action, Deck) else color_clash.CODEC
            codec.write_action(codec.game.action_from(action), message)
        except Refusal as refusal:
            raise refused(refusal) from None
        return await self.call(
            "SubmitAction", token=token, match_id=match_id, seat=seat, decision=decision, action=message
        )

    async def resign(self, match_id: str, *, token: str = "", seat: int | None = None) -> pb.ResignResponse:
        return await self.call("Resign", token=token, match_id=match_id, seat=seat)

    async def dismiss_stand_in(self, match_id: str, *, token: str = "", seat: int | None = None) -> MatchView:
        """Takes the seat back from the match's stand-in. `play` does that by itself."""
        return (await self.call("DismissStandIn", token=token, match_id=match_id, seat=seat)).view

    def watch(
        self,
        match_id: str,
        *,
        token: str = "",
        seat: int | None = None,
        after_revision: int = 0,
        with_presence: bool = False,
    ) -> AsyncGenerator[pb.WatchMatchResponse, None]:
        """Every event once and in order, across broken connections, until the match ends."""
        return self._connection.watch(match_id, token, seat, after_revision, with_presence)

    async def watch_results(self, after_cursor: str = "") -> AsyncGenerator[pb.WatchResultsResponse, None]:
        """Every ended match once and in one order, across broken connections. It never ends by itself."""
        fields = {"after_cursor": after_cursor}
        async with aclosing(self._connection.stream("WatchResults", "", fields)) as updates:
            async for update in updates:
                fields["after_cursor"] = update.cursor
                yield update

    def list_matches(self, /, **fields: Any) -> AsyncGenerator[Match, None]:
        """Takes the fields of a ListMatchesRequest, and gives the matches of every page, newest first."""
        return self.list_all("ListMatches", **fields)

    def list_my_matches(self, /, **fields: Any) -> AsyncGenerator[Match, None]:
        """As `list_matches`, for a ListMyMatchesRequest."""
        return self.list_all("ListMyMatches", **fields)

    async def get_rating(self, game: str, player_id: str = "", *, pool: str = "") -> PlayerRating:
        """A player's rating at "color-clash" or "clash". With no id, that of the client's player."""
        return (await self.call("GetRating", game=game, player_id=player_id, pool=pool)).rating

    def get_leaderboard(self, game: str, *, pool: str = "") -> AsyncGenerator[PlayerRating, None]:
        """The ratings of every page of a leaderboard, highest score first."""
        return self.list_all("GetLeaderboard", game=game, pool=pool)

    async def get_leaderboard_page(self, game: str, /, **fields: Any) -> GetLeaderboardResponse:
        """Takes the fields of a GetLeaderboardRequest, such as `around_player_id`."""
        return await self.call("GetLeaderboard", game=game, **fields)

    def list_rating_pools(self, game: str) -> AsyncGenerator[RatingPool, None]:
        """The game's named pools, newest first."""
        return self.list_all("ListRatingPools", game=game)

    async def reset_rating(self, game: str, player_id: str, *, pool: str = "") -> None:
        await self.call("ResetRating", game=game, player_id=player_id, pool=pool)

    async def watch_tournament(self, tournament_id: str) -> AsyncGenerator[Tournament, None]:
        """The tournament as it is and whenever it changes, across broken connections, until it ends."""
        fields = {"tournament_id": tournament_id}
        async with aclosing(self._connection.stream("WatchTournament", "", fields)) as updates:
            async for update in updates:
                yield update.tournament
                if update.tournament.HasField("end_time"):
                    return

    async def get_record(self, match_id: str, *, token: str = "") -> Record:
        return (await self.call("GetRecord", token=token, match_id=match_id)).record

    async def get_public_key(self) -> str:
        """The key that the server signs its records with, for `verify_record`."""
        return (await self.call("GetPublicKey")).public_key
