"""PlayerService."""

from arbiter.core.credentials import hash_of
from arbiter.core.refusal import General, Refusal
from arbiter.games.clash import CLASH
from arbiter.games.clash.decks.collection import MAX_COLLECTION_CARDS, dump_collection
from arbiter.rpc.caller import Caller
from arbiter.rpc.gate import Gate
from arbiter.rpc.services.pages import Page
from arbiter.rpc.services.requests import request_id_of
from arbiter.runtime.costs.paying import charge_rows
from arbiter.runtime.costs.rates import Rate
from arbiter.runtime.limits import Limits
from arbiter.runtime.players.erasure import Eraser
from arbiter.runtime.players.registry import Players, no_such_player
from arbiter.runtime.reasons import Access
from arbiter.store.collections import CollectionStore, Owner
from arbiter.store.players import NEVER, StoredKey, StoredPlayer
from arbiter.v1 import player_service_pb2 as pb
from arbiter.wire.clash.cards import read_deck_cards, write_collection


def _message(player: StoredPlayer) -> pb.Player:
    message = pb.Player(
        id=player.id,
        name=player.name,
        guest=bool(player.guest),
        revoked=bool(player.revoked),
        external_id=player.external_id,
    )
    message.create_time.FromMilliseconds(player.created_ms)
    return message


def _key_message(key: StoredKey) -> pb.KeyInfo:
    message = pb.KeyInfo(id=key.id)
    message.create_time.FromMilliseconds(key.created_ms)
    if key.expires_ms != NEVER:
        message.expire_time.FromMilliseconds(key.expires_ms)
    return message


class PlayerService:
    descriptor = pb.DESCRIPTOR.services_by_name["PlayerService"]

    def __init__(
        self,
        players: Players,
        collections: CollectionStore,
        eraser: Eraser,
        gate: Gate,
        limits: Limits,
        admits_guests: bool,
    ) -> None:
        self._players = players
        self._collections = collections
        self._eraser = eraser
        self._gate = gate
        self._limits = limits
        self._admits_guests = admits_guests
        self._guests_by_address = Rate(limits.caller_guests_per_minute / 60, limits.caller_guests_per_minute)
        self._guests = Rate(limits.guests_per_minute / 60, limits.guests_per_minute)

    async def create_player(self, request: pb.CreatePlayerRequest, caller: Caller) -> pb.CreatePlayerResponse:
        player, key = await self._create(request, caller, guest=False, external_id=request.external_id)
        return pb.CreatePlayerResponse(player=player, key=key)

    async def create_guest(self, request: pb.CreateGuestRequest, caller: Caller) -> pb.CreateGuestResponse:
        if caller.limited:
            if not self._admits_guests:
                raise Refusal(
                    Access.GUESTS_OFF, "this server gives no guest keys; ask its operator for a key"
                )
            # By address even with a key, or each guest could fetch more guests.
            if not self._guests_by_address.admit(caller.address):
                raise self._limits.reached("caller_guests_per_minute")
            if not self._guests.admit(""):
                raise self._limits.reached("guests_per_minute")
        player, key = await self._create(request, caller, guest=True)
        return pb.CreateGuestResponse(player=player, key=key)

    async def get_current_player(
        self, request: pb.GetCurrentPlayerRequest, caller: Caller
    ) -> pb.GetCurrentPlayerResponse:
        return pb.GetCurrentPlayerResponse(player=_message(caller.require_player()))

    async def get_player(self, request: pb.GetPlayerRequest, caller: Caller) -> pb.GetPlayerResponse:
        caller.require_operator_or(request.player_id)
        if bool(request.player_id) == bool(request.external_id):
            raise Refusal(General.INVALID_REQUEST, "set exactly one of player_id and external_id")
        if request.player_id:
            player = await self._players.get(request.player_id)
        else:
            player = await self._players.with_external_id(request.external_id)
        return pb.GetPlayerResponse(player=_message(player))

    async def rename_player(self, request: pb.RenamePlayerRequest, caller: Caller) -> pb.RenamePlayerResponse:
        caller.require_operator_or(request.player_id)
        charge_rows(1)
        player = await self._players.rename(request.player_id, caller.chosen_name(request.name, True))
        return pb.RenamePlayerResponse(player=_message(player))

    async def list_players(self, request: pb.ListPlayersRequest, caller: Caller) -> pb.ListPlayersResponse:
        page = Page(request)
        rows = await self._players.store.page(page.before, page.rows_to_read)
        return pb.ListPlayersResponse(
            players=map(_message, rows[: page.size]), next_page_token=page.next_token(rows)
        )

    async def revoke_player(self, request: pb.RevokePlayerRequest, caller: Caller) -> pb.RevokePlayerResponse:
        player = await self._players.revoke(request.player_id)
        await self._gate.end_revoked_streams()
        return pb.RevokePlayerResponse(player=_message(player))

    async def delete_player(self, request: pb.DeletePlayerRequest, caller: Caller) -> pb.DeletePlayerResponse:
        await self._eraser.delete(request.player_id)
        await self._gate.end_revoked_streams()
        return pb.DeletePlayerResponse()

    async def issue_key(self, request: pb.IssueKeyRequest, caller: Caller) -> pb.IssueKeyResponse:
        request_id, lifetime_ms = request_id_of(request, caller), request.lifetime_seconds * 1000
        origin = request_id and caller.key_hash + request_id
        stored, key = await self._players.issue_key(request.player_id, lifetime_ms, origin)
        response = pb.IssueKeyResponse(key=key, key_id=stored.id)
        if request.lifetime_seconds:
            response.expire_time.FromMilliseconds(stored.expires_ms)
        return response

    async def list_keys(self, request: pb.ListKeysRequest, caller: Caller) -> pb.ListKeysResponse:
        player = await self._players.get(request.player_id)
        return pb.ListKeysResponse(keys=map(_key_message, await self._players.store.live_keys(player.id)))

    async def revoke_key(self, request: pb.RevokeKeyRequest, caller: Caller) -> pb.RevokeKeyResponse:
        await self._players.revoke_key(request.player_id, request.key_id)
        await self._gate.end_revoked_streams()
        return pb.RevokeKeyResponse()

    async def set_collection(
        self, request: pb.SetCollectionRequest, caller: Caller
    ) -> pb.SetCollectionResponse:
        if (count := len(request.cards)) > MAX_COLLECTION_CARDS:
            too_many = f"a collection has at most {MAX_COLLECTION_CARDS} cards, not {count}"
            raise Refusal(General.INVALID_REQUEST, too_many)
        text = dump_collection(read_deck_cards(request.cards))
        owner = Owner((await self._players.get(request.player_id)).id, CLASH.name)
        if not await self._collections.replace(owner, text):
            raise no_such_player()
        return pb.SetCollectionResponse()

    async def get_collection(
        self, request: pb.GetCollectionRequest, caller: Caller
    ) -> pb.GetCollectionResponse:
        player_id = request.player_id or caller.require_player().id
        caller.require_operator_or(player_id)
        owner = Owner((await self._players.get(player_id)).id, CLASH.name)
        response = pb.GetCollectionResponse()
        write_collection((await self._collections.read([owner]))[owner], response)
        return response

    async def _create(
        self,
        request: pb.CreatePlayerRequest | pb.CreateGuestRequest,
        caller: Caller,
        guest: bool,
        external_id: str = "",
    ) -> tuple[pb.Player, str]:
        request_id = request_id_of(request, caller)
        scoped = hash_of(caller.creator, str(guest), request_id) if request_id else None
        player, key = await self._players.create(caller.chosen_name(request.name), external_id, guest, scoped)
        return _message(player), key
