"""Who is calling, and which seats and sights that gives them."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, Final, NoReturn, Protocol

from arbiter.core.game import SPECTATOR
from arbiter.core.refusal import Refusal
from arbiter.runtime.costs.accounts import Account
from arbiter.runtime.matches.live_match import LiveMatch
from arbiter.runtime.reasons import Access
from arbiter.runtime.wakeup import Wakeup
from arbiter.store.players import StoredPlayer

_UNLESS_PUBLIC: Final = ", since the server was not started with --public"


class HeldSeats(Protocol):
    """The seats of a Play stream, which may be those of several players."""

    def owners(self) -> set[str]: ...

    def take_from(self, player_ids: Collection[str], refusal: Refusal) -> None: ...


@dataclass(slots=True, repr=False)
class Caller:
    """Made anew for each call."""

    address: str
    # Whose limits the call counts against.
    account: Account
    # The server has no keys, so anyone may do an operator's work. That opens no hidden match.
    keyless: bool
    # The server shows everyone who plays: it has `--public`, or no keys.
    public: bool
    # Only operators give names.
    fixed_names: bool
    # The call's match, seat and player, for the log. Each is added when it becomes known.
    about: dict[str, Any]
    # One of these is set, or none for an anonymous caller.
    operator: bool = False
    player: StoredPlayer | None = None
    token_match: LiveMatch | None = None
    token_seat: int = SPECTATOR
    # The hash of the player's or the operator's key.
    key_hash: str = ""
    held: HeldSeats | None = None
    # A stream waits on this, so that shutdown and revocation can end it.
    wakeup: Wakeup = field(default_factory=Wakeup)

    @property
    def limited(self) -> bool:
        """False if it has an operator's limits."""
        return self.account.limited

    @property
    def creator(self) -> str:
        """The identity that its creations are filed under; empty with no key."""
        return self.account.name if self.operator or self.player else ""

    @property
    def stands_for_operator(self) -> bool:
        """On a server with no keys, whoever calls with no key or token stands for its operator."""
        return self.operator or (self.keyless and self.anonymous)

    @property
    def anonymous(self) -> bool:
        return not self.operator and self.player is None and self.token_match is None

    @property
    def may_list_all(self) -> bool:
        return self.operator or self.public

    @property
    def may_see_presence(self) -> bool:
        return self.public or not self.anonymous

    def may_list(self, player_ids: Collection[str]) -> bool:
        """Whether it may be told the id of these players' match, which is a link to it."""
        return (
            self.may_list_all or not player_ids or (self.player is not None and self.player.id in player_ids)
        )

    def chosen_name(self, name: str, even_if_empty: bool = False) -> str:
        """A name from its request. With fixed names, it may only repeat its own."""
        is_new = (name or even_if_empty) and not (self.player and self.player.name == name)
        if self.fixed_names and is_new and not self.operator:
            raise Refusal(Access.FIXED_NAMES, "only this server's operator gives names, so leave `name` out")
        return name

    def players(self) -> set[str]:
        """The players that this caller's stream acts for."""
        return {self.own_id(), *(self.held.owners() if self.held else ())} - {""}

    def lose(self, player_ids: Collection[str], refusal: Refusal) -> None:
        """Its stream stops acting for them. It ends with its own credentials, unless it has others' seats."""
        if self.held:
            self.held.take_from(player_ids, refusal)
        if self.own_id() in player_ids:
            if self.held and self.held.owners().difference(player_ids):
                self.player = self.token_match = None
            else:
                self.wakeup.fail(refusal)

    def own_id(self) -> str:
        if self.token_match is not None:
            return self.token_match.referee.seats[self.token_seat].player_id
        return self.player.id if self.player else ""

    def require_operator(self) -> None:
        if not self.operator and not (self.keyless and self.player is None):
            self._refuse(Access.OPERATOR_ONLY, "an operator key")

    def require_operator_or(self, player_id: str) -> None:
        if self.player is None or self.player.id != player_id:
            self.require_operator()

    def require_player(self) -> StoredPlayer:
        if self.player is None:
            self._refuse(Access.PLAYER_ONLY, "a player key")
        return self.player

    def require_player_if_keyed(self) -> None:
        if not self.keyless:
            self.require_player()

    def require_seat_holder(self) -> None:
        if self.player is None and self.token_match is None:
            self._refuse(Access.NOT_YOUR_SEAT, "the seat's token, or its player's key")

    def require_key(self) -> None:
        if self.player is None:
            self.require_operator()

    def require_key_unless_public(self) -> None:
        if not self.public and not self.operator and self.player is None:
            self._refuse(Access.PLAYER_ONLY, "a player's or an operator's key", _UNLESS_PUBLIC)

    def require_known_unless_public(self) -> None:
        if not self.public and self.anonymous:
            self._refuse(Access.TOKEN_REQUIRED, "a key or a seat token", _UNLESS_PUBLIC)

    def seats_in(self, match: LiveMatch) -> list[int]:
        if self.token_match is not None:
            return [self.token_seat] if self.token_match.id == match.id else []
        return match.seats_of(self.player.id) if self.player else []

    def seat_in(self, match: LiveMatch, request: Any) -> int:
        """The seat that the caller acts for: `request.seat`, or else its only one."""
        self.require_seat_holder()
        seat = self.about["seat"] = pick_seat(self.seats_in(match), request)
        return seat

    def viewpoint_in(self, match: LiveMatch, request: Any) -> int:
        """As `seat_in`, but a caller with no seat is a spectator, if the match allows them."""
        if request.HasField("seat") or self.token_match is not None or self.seats_in(match):
            return self.seat_in(match, request)
        self.require_sight_of(match)
        return SPECTATOR

    def require_sight_of(self, match: LiveMatch) -> None:
        if match.options.no_spectators and not self.operator and not self.seats_in(match):
            raise Refusal(Access.NO_SPECTATORS, "only the seats of this match, and operators, may see it")

    def _refuse(self, reason: Access, needed: str, unless: str = "") -> NoReturn:
        if self.anonymous:
            raise Refusal(Access.TOKEN_REQUIRED, f"send {needed} as `authorization: Bearer …`{unless}")
        raise Refusal(reason, f"this call needs {needed}{unless}")


def pick_seat(held: Collection[int], request: Any) -> int:
    if request.HasField("seat"):
        if request.seat in held:
            return int(request.seat)
        raise Refusal(Access.NOT_YOUR_SEAT, f"seat {request.seat} of this match is not yours")
    if not held:
        raise Refusal(Access.NOT_YOUR_SEAT, "you have no seat in this match")
    if len(held) > 1:
        raise Refusal(Access.SEAT_REQUIRED, f"you have seats {sorted(held)} in this match, so set `seat`")
    return next(iter(held))
