"""Turns a call's credentials into a Caller, within that caller's limits."""

import asyncio
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from ipaddress import IPv6Address, IPv6Network
from typing import Final

from arbiter.core.credentials import PLAYER, SEAT, Credential, hash_of
from arbiter.core.refusal import General, Refusal
from arbiter.rpc.caller import Caller
from arbiter.rpc.rates import Rate
from arbiter.runtime.limits import Limits
from arbiter.runtime.live_match import LiveMatch
from arbiter.runtime.lobby.seat_tokens import SeatTokens
from arbiter.runtime.players import Players
from arbiter.runtime.reasons import Access
from arbiter.runtime.wakeup import Wakeup
from arbiter.store.database import StoreError

# A caller may save up this many seconds' worth of calls.
BURST_SECONDS: Final = 2


def _wrong_token() -> Refusal:
    return Refusal(Access.WRONG_TOKEN, "the seat token or key is unknown, or has been revoked")


@lru_cache(maxsize=1024)
def _network_of(host: str) -> str:
    """Whoever has one IPv6 address has its whole /64. An IPv4 peer of a dual-stack port stays itself."""
    try:
        address = IPv6Address(host)
    except ValueError:
        return host
    return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))


class Gate:
    def __init__(
        self, players: Players, seat_tokens: SeatTokens, limits: Limits, operator_keys: Collection[str]
    ) -> None:
        self.keyless = not operator_keys
        self._players = players
        self._seat_tokens = seat_tokens
        self._operator_hashes = {hash_of("operator", key) for key in operator_keys}
        self._limits = limits
        self._operator_rate, self._caller_rate = (
            Rate(rate, rate * BURST_SECONDS)
            for rate in (limits.operator_calls_per_second, limits.caller_calls_per_second)
        )
        self._streams: dict[Wakeup, Caller] = {}
        self._streams_by_account: Counter[str] = Counter()
        self._closed: Refusal | None = None

    async def admit(self, authorization: str, address: str) -> Caller:
        """`address` is the peer's host, which stands in for a caller with no valid credentials."""
        if self._closed is not None:
            raise Refusal(self._closed.reason, self._closed.message)
        address = _network_of(address)
        caller = Caller(address, f"address:{address}", self.keyless)
        if authorization:
            try:
                await self._identify(authorization, caller)
            except Refusal:
                self._spend(caller)
                raise
        try:
            self._spend(caller)
        except Refusal:
            if caller.token_match is not None and caller.token_match.referee.result is not None:
                # Its token was checked in the store, which only the address's rate can hold back.
                self._rate_of(caller).admit(f"address:{address}")
            raise
        return caller

    async def seat_of(self, token: str) -> tuple[LiveMatch, int]:
        credential = Credential.parse(token)
        if credential is None or credential.kind != SEAT:
            raise _wrong_token()
        match, seat = await self._seat_tokens.seat_of(credential)
        owner = match.referee.seats[seat].player_id
        if owner and await self._players.active(owner) is None:
            raise _wrong_token()
        return match, seat

    def delay_for(self, caller: Caller, calls: int) -> float:
        """Counts work done inside a stream, and says how long the stream must pause for it."""
        return self._rate_of(caller).spend(caller.account, calls)

    def charge(self, caller: Caller, calls: int) -> None:
        """Counts a call's further work, on credit, unless the caller is in debt already."""
        if not self._rate_of(caller).has_room(caller.account):
            raise self._too_fast(caller)
        self.delay_for(caller, calls)

    @contextmanager
    def streaming(self, caller: Caller) -> Iterator[None]:
        if len(self._streams) >= self._limits.streams:
            raise self._limits.reached("streams")
        if not caller.unlimited and self._streams_by_account[caller.account] >= self._limits.caller_streams:
            raise self._limits.reached("caller_streams")
        if self._closed is not None:
            caller.wakeup.fail(self._closed)
        self._streams[caller.wakeup] = caller
        self._streams_by_account[caller.account] += 1
        try:
            yield
        finally:
            del self._streams[caller.wakeup]
            self._streams_by_account[caller.account] -= 1
            if not self._streams_by_account[caller.account]:
                del self._streams_by_account[caller.account]

    def close(self) -> None:
        """Refuses new calls and ends the open streams, so that their clients go to another replica."""
        self._closed = Refusal(General.SHUTTING_DOWN, "the server is stopping; connect again")
        for wakeup in self._streams:
            wakeup.fail(self._closed)

    async def end_revoked_streams(self) -> None:
        streams = [(caller, caller.players()) for caller in self._streams.values()]
        active = await self._players.read_active([*{id for _, ids in streams for id in ids}])
        for caller, ids in streams:
            own = caller.player
            if not ids <= active.keys() or (own and own.key_hash != active[own.id].key_hash):
                caller.wakeup.fail(_wrong_token())

    async def run(self, poll_seconds: float) -> None:
        while True:
            await asyncio.sleep(2 * poll_seconds)
            with suppress(StoreError):
                await self.end_revoked_streams()

    async def _identify(self, authorization: str, caller: Caller) -> None:
        scheme, _, secret = authorization.strip().partition(" ")
        if scheme.lower() != "bearer":
            raise Refusal(Access.WRONG_TOKEN, "authorization must read `Bearer TOKEN`")
        secret = secret.strip()
        credential = Credential.parse(secret)
        if credential is None:
            hashed = hash_of("operator", secret)
            if hashed not in self._operator_hashes:
                raise _wrong_token()
            caller.operator, caller.account = True, f"operator:{hashed[:16]}"
            return
        if not self._rate_of(caller).has_room(caller.account) and not self._knows(credential):
            # Checking it would cost a read of the store, which this address has not earned.
            raise self._too_fast(caller)
        if credential.kind == PLAYER:
            caller.player = await self._players.holder_of(credential)
            if caller.player is None:
                raise _wrong_token()
            caller.account = caller.player.id
        else:
            match, seat = caller.token_match, caller.token_seat = await self.seat_of(secret)
            caller.account = match.referee.seats[seat].player_id or f"{match.id}/{seat}"

    def _knows(self, credential: Credential) -> bool:
        return self._seat_tokens.knows(credential) or self._players.knows(credential)

    def _rate_of(self, caller: Caller) -> Rate:
        return self._operator_rate if caller.unlimited else self._caller_rate

    def _spend(self, caller: Caller) -> None:
        if not self._rate_of(caller).admit(caller.account):
            raise self._too_fast(caller)

    def _too_fast(self, caller: Caller) -> Refusal:
        return self._limits.reached(
            "operator_calls_per_second" if caller.unlimited else "caller_calls_per_second"
        )
