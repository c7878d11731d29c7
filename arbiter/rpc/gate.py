"""Turns a call's credentials into a Caller, within that caller's limits."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from ipaddress import IPv6Address, IPv6Network
from typing import Any, Final

from arbiter.core.credentials import PLAYER, SEAT, Credential, hash_of
from arbiter.core.refusal import General, Refusal
from arbiter.rpc.caller import Caller
from arbiter.runtime.bounded_log import seat_fields
from arbiter.runtime.costs.accounts import Account, Accounts
from arbiter.runtime.costs.paying import PAYER
from arbiter.runtime.costs.slicing import slices
from arbiter.runtime.lobby.seat_tokens import SeatTokens
from arbiter.runtime.matches.live_match import LiveMatch
from arbiter.runtime.players.registry import Players
from arbiter.runtime.policy import Policy
from arbiter.runtime.reasons import Access
from arbiter.runtime.wakeup import Wakeup
from arbiter.store.database import StoreError

_SLICE_STREAMS: Final = 250
_UNSEATED: Final = "unseated:"


def _wrong_token() -> Refusal:
    return Refusal(Access.WRONG_TOKEN, "the seat token or key is unknown, has run out, or has been revoked")


@lru_cache(maxsize=1024)
def _network_of(host: str) -> str:
    """Whoever has one IPv6 address has its whole /64. An IPv4 peer of a dual-stack port stays itself."""
    try:
        address = IPv6Address(host)
    except ValueError:
        return host
    return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))


class Gate:
    def __init__(self, players: Players, seat_tokens: SeatTokens, accounts: Accounts, policy: Policy) -> None:
        self._players = players
        self._seat_tokens = seat_tokens
        # The name of each operator key's account, by the key's hash.
        self._operators: dict[str, str] = {}
        self._accounts = accounts
        self._limits = accounts.limits
        self._public = policy.public or accounts.keyless
        self._fixed_names = policy.fixed_names
        self._streams: dict[Wakeup, Caller] = {}
        self._closed: Refusal | None = None

    def set_operator_keys(self, keys: Mapping[str, str]) -> None:
        """`keys` has each key, and its name if any. The streams of any other operator key end."""
        self._operators = {}
        for key, name in keys.items():
            hashed = hash_of("operator", key)
            # Requests are stored under the account's name, so neither form may ever change.
            self._operators[hashed] = f"operator:named:{name}" if name else f"operator:{hashed[:16]}"
        for wakeup, caller in self._streams.items():
            if caller.operator and caller.key_hash not in self._operators:
                wakeup.fail(_wrong_token())

    async def admit(
        self, authorization: str, address: str, about: dict[str, Any], plays: bool = False
    ) -> Caller:
        """From here on, the caller pays for what the running task does.

        `address` is the peer's host, which stands in for a caller with no valid credentials. `about` is
        told whom the credentials name, even if they are refused. A stream that `plays` may bring its
        tokens later, so until then it is kept apart from its address's other calls, which may be a flood.
        """
        if self._closed is not None:
            raise Refusal(self._closed.reason, self._closed.message)
        anonymous, address = self.account_of(address), _network_of(address)
        if plays and not authorization:
            anonymous = self._accounts.of(f"{_UNSEATED}{address}")
        caller = Caller(address, anonymous, self._accounts.keyless, self._public, self._fixed_names, about)
        if authorization:
            PAYER.set(anonymous)
            try:
                await self._identify(authorization, caller)
            except Refusal:
                misses = self._misses_of(address)
                misses.check_calls()
                misses.charge_calls(1)
                raise
        match = caller.token_match
        # Its token was checked in the store, which only the address's rate can hold back.
        ended = match and match.referee.result
        if ended and not caller.account.has_calls() and (misses := self._misses_of(address)).has_calls():
            misses.charge_calls(1)
        caller.account.check_calls()
        caller.account.charge_calls(1)
        PAYER.set(caller.account)
        return caller

    def account_of(self, address: str) -> Account:
        """Who pays for a call with no valid credentials."""
        return self._accounts.of(f"address:{_network_of(address)}")

    async def seat_of(self, token: Credential | None) -> tuple[LiveMatch, int]:
        if token is None or token.kind != SEAT:
            raise _wrong_token()
        match, seat = await self._seat_tokens.seat_of(token)
        owner = match.referee.seats[seat].player_id
        if owner and await self._players.active(owner) is None:
            raise _wrong_token()
        return match, seat

    @contextmanager
    def streaming(self, caller: Caller) -> Iterator[None]:
        if len(self._streams) >= self._limits.streams:
            raise self._limits.reached("streams")
        if self._closed is not None:
            caller.wakeup.fail(self._closed)
        caller.account.open_stream()
        self._streams[caller.wakeup] = caller
        try:
            yield
        finally:
            del self._streams[caller.wakeup]
            caller.account.close_stream()

    def charge_seat_for(self, caller: Caller, match: LiveMatch, seat: int) -> None:
        """A Play stream that opened with no credentials becomes the caller of its first token."""
        if caller.account.name.startswith(_UNSEATED):
            account = self._account_of_seat(match, seat)
            with suppress(Refusal):
                account.open_stream()
                caller.account.close_stream()
                caller.account = account
                PAYER.set(account)

    def close(self) -> None:
        """Refuses new calls and ends the open streams, so that their clients go to another replica."""
        self._closed = Refusal(General.SHUTTING_DOWN, "the server is stopping; connect again")
        for wakeup in self._streams:
            wakeup.fail(self._closed)

    async def end_revoked_streams(self, doubt_all: bool = False) -> None:
        """It asks the store only about players that seem to have lost a key, unless it must `doubt_all`."""
        async for callers in slices(list(self._streams.values()), _SLICE_STREAMS):
            streams = [(each, each.players()) for each in callers]
            streams = [(each, ids) for each, ids in streams if doubt_all or self._is_doubtful(each, ids)]
            active = await self._players.read_active([*{id for _, ids in streams for id in ids}])
            for caller, ids in streams:
                lost, own = ids - active.keys(), caller.player
                if own and own.id in active and not active[own.id].has_key(caller.key_hash):
                    lost.add(own.id)
                if lost:
                    caller.lose(lost, _wrong_token())

    async def run(self, poll_seconds: float, shared: bool) -> None:
        """Ends the streams of keys that ran out or were replaced, or that another replica revoked."""
        while True:
            await asyncio.sleep(2 * poll_seconds)
            with suppress(StoreError):
                await self.end_revoked_streams(doubt_all=shared)

    def _is_doubtful(self, caller: Caller, player_ids: set[str]) -> bool:
        if caller.player and not self._players.had_key(caller.player.id, caller.key_hash):
            return True
        return not all(self._players.was_active(id) for id in player_ids)

    async def _identify(self, authorization: str, caller: Caller) -> None:
        scheme, _, secret = authorization.strip().partition(" ")
        if scheme.lower() != "bearer":
            raise Refusal(Access.WRONG_TOKEN, "authorization must read `Bearer TOKEN`")
        secret = secret.strip()
        credential = Credential.parse(secret)
        if credential is None:
            hashed = hash_of("operator", secret)
            if hashed not in self._operators:
                raise _wrong_token()
            caller.operator, caller.key_hash = True, hashed
            caller.account = self._accounts.of(self._operators[hashed], operator=True)
            return
        caller.about["player_id" if credential.kind == PLAYER else "match_id"] = credential.subject
        if not self._knows(credential):
            # Checking it costs a read of the store, which the address pays for.
            self._misses_of(caller.address).check_calls()
        if credential.kind == PLAYER:
            caller.player = await self._players.holder_of(credential)
            if caller.player is None:
                raise _wrong_token()
            caller.key_hash = credential.hash
            caller.account = self._accounts.of(caller.player.id)
        else:
            match, seat = caller.token_match, caller.token_seat = await self.seat_of(credential)
            caller.about |= seat_fields(match, seat)
            caller.account = self._account_of_seat(match, seat)

    def _account_of_seat(self, match: LiveMatch, seat: int) -> Account:
        return self._accounts.of(match.referee.seats[seat].player_id or f"{match.id}/{seat}")

    def _misses_of(self, address: str) -> Account:
        """Counts wrong credentials apart, so that calls with none cannot keep a good key unchecked."""
        return self._accounts.of(f"misses:{address}")

    def _knows(self, credential: Credential) -> bool:
        return self._seat_tokens.knows(credential) or self._players.had_key(
            credential.subject, credential.hash
        )
