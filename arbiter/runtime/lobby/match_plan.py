"""What a match is to be, before it has an id."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from arbiter.core.credentials import hash_of
from arbiter.core.randomness import SEED_BYTES
from arbiter.core.refusal import General, Refusal
from arbiter.match.header import Clock, Header, Seat, Setup
from arbiter.runtime.ids import new_id
from arbiter.runtime.matches.live_match import LiveMatch
from arbiter.runtime.matches.orders import Draft
from arbiter.runtime.reasons import Access
from arbiter.store.rows import UNADDRESSED, Addressed, NewMatch, Origin, Tokens


def cannot_be_rated(why: str) -> Refusal:
    return Refusal(Access.CANNOT_BE_RATED, f"a rated match {why}")


@dataclass(frozen=True, repr=False)
class MatchPlan:
    setup: Setup
    seats: tuple[Seat, ...]
    clock: Clock | None = None
    chosen_seed: bytes = b""
    wait_for_joins: bool = False
    no_spectators: bool = False
    # With neither of the two, the server's policy decides.
    allow_spectators: bool = False
    strict: bool = False
    # It is no part of the header, so it changes no commitment and no record.
    rated: bool = False
    origin: Origin = Origin.OPERATOR
    labels: Mapping[str, str] = field(default_factory=dict)
    # It is no part of the header, where such a seat is just `invited`.
    addressed: Addressed = UNADDRESSED
    # Who asks: it scopes `request_id`, and the limit on live matches.
    creator: str = ""
    request_id: str = ""
    # Hold back the record while the creator has other unfinished matches with this chosen seed.
    guards_deal: bool = False
    # Abort if the match waits this long for a seat. 0: the server's idle time.
    start_limit_ms: int = 0
    secret: bytes = field(default_factory=lambda: os.urandom(SEED_BYTES))

    def __post_init__(self) -> None:
        if self.no_spectators and self.allow_spectators:
            raise Refusal(General.INVALID_REQUEST, "set at most one of no_spectators and allow_spectators")
        if self.rated:
            self._check_ratable()

    def _check_ratable(self) -> None:
        if self.clock is None:
            raise cannot_be_rated("needs a clock, or a losing player could stall until it is aborted")
        if self.chosen_seed:
            raise cannot_be_rated("takes no seed, since whoever chose it knows every card")
        if len({seat.player_id for seat in self.seats} - {""}) < len(self.seats):
            raise cannot_be_rated("needs a different player_id in each seat")

    @property
    def request(self) -> str:
        """What the store knows `request_id` by. All of a match's players share those of its rematch."""
        earlier = self.addressed.rematch_of
        return hash_of(f"rematch:{earlier}" if earlier else self.creator, self.request_id)

    def another(self, request_id: str) -> "MatchPlan":
        """The same plan, with a secret of its own."""
        return replace(self, request_id=request_id, secret=os.urandom(SEED_BYTES))

    def header(self, match_id: str, secret: bytes) -> Header:
        return Header(
            match_id,
            self.setup,
            self.seats,
            secret,
            self.chosen_seed,
            self.clock,
            self.wait_for_joins,
            self.strict,
        )

    def draft(self, tokens: Tokens, tickets: tuple[str, ...], now: float) -> Draft:
        header = self.header(new_id(), self.secret)
        guarded = self.guards_deal and self.chosen_seed
        match = LiveMatch(
            header,
            now,
            tokens=tokens,
            creator=self.creator,
            origin=self.origin,
            labels=self.labels,
            no_spectators=self.no_spectators,
            rated=self.rated,
            deal=hash_of(self.creator, self.chosen_seed.hex()) if guarded else None,
            start_limit_ms=self.start_limit_ms,
        )
        row = NewMatch(
            id=match.id,
            game=match.game_name,
            origin=self.origin,
            labels=self.labels,
            setup_digest=self.setup.digest,
            setup=self.setup.text,
            terms=header.terms,
            secret=header.secret.hex(),
            commitment=header.commitment,
            state=match.referee.state.value,
            tokens=tokens,
            no_spectators=self.no_spectators,
            rated=self.rated,
            creator=self.creator,
            request=self.request if self.request_id else None,
            deal=match.deal,
            start_limit_ms=self.start_limit_ms,
            owners=tuple(match.owners()),
            tickets=tickets,
            addressed=self.addressed,
        )
        return Draft(match, row)
