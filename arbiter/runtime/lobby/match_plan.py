"""What a match is to be, before it has an id."""

import os
from dataclasses import dataclass, field, replace

from arbiter.core.credentials import hash_of
from arbiter.core.randomness import SEED_BYTES
from arbiter.core.refusal import General, Refusal, invalid_request
from arbiter.match.header import Clock, Header, Seat, Setup
from arbiter.match.outcome import MatchState
from arbiter.match.terms import seal
from arbiter.runtime.ids import new_id
from arbiter.runtime.matches.live_match import LiveMatch
from arbiter.runtime.matches.orders import Draft
from arbiter.runtime.reasons import Access
from arbiter.store.options import MatchOptions
from arbiter.store.rows import UNADDRESSED, Addressed, NewMatch, Tokens


def cannot_be_rated(why: str) -> Refusal:
    return Refusal(Access.CANNOT_BE_RATED, f"a rated match {why}")


def check_stand_in(setup: Setup, clock: Clock | None, rated: bool) -> None:
    if setup.game.name != "color-clash":
        raise invalid_request("only Color Clash takes a stand_in")
    if rated:
        raise cannot_be_rated("takes no stand_in, since the result would not be the player's")
    if clock is None:
        raise invalid_request("a stand_in needs a clock, since it takes over at a timeout")


def rematch_request(earlier_id: str, request_id: str) -> str:
    return hash_of(f"rematch:{earlier_id}", request_id)


@dataclass(frozen=True, repr=False)
class MatchPlan:
    setup: Setup
    seats: tuple[Seat, ...]
    clock: Clock | None = None
    chosen_seed: bytes = b""
    wait_for_joins: bool = False
    strict: bool = False
    stand_in: str = ""
    options: MatchOptions = field(default_factory=MatchOptions)
    # With neither this nor `options.no_spectators`, the server's policy decides.
    allow_spectators: bool = False
    # It is no part of the header, where such a seat is just `invited`.
    addressed: Addressed = UNADDRESSED
    request_id: str = ""
    secret: bytes = field(default_factory=lambda: os.urandom(SEED_BYTES))

    def __post_init__(self) -> None:
        if self.options.no_spectators and self.allow_spectators:
            raise Refusal(General.INVALID_REQUEST, "set at most one of no_spectators and allow_spectators")
        if self.stand_in:
            check_stand_in(self.setup, self.clock, self.options.rated)
        if self.options.rated:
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
        if earlier := self.addressed.rematch_of:
            return rematch_request(earlier, self.request_id)
        return hash_of(self.options.creator, self.request_id)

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
            seal(seat.name for seat in self.seats),
            self.stand_in,
        )

    def gave(self, match: LiveMatch) -> bool:
        """Whether the same request made that match. What the server supplies may have changed since."""
        plan, header, options = self, match.header, match.options
        if self.options.mode:
            own = {name: getattr(options, name) for name in ("rated", "rating_pool", "owned_cards_only")}
            terms = {name: getattr(header, name) for name in ("setup", "clock", "wait_for_joins", "stand_in")}
            if replace(self.options, **own) != options:
                return False
            plan = replace(self, options=options, **terms)
        elif self.setup.without_catalog == header.setup.without_catalog:
            plan = replace(self, setup=header.setup)
        # The salts of its names are new each time.
        wanted = replace(plan.header(header.match_id, b""), name_seals=header.name_seals)
        return (wanted.terms, plan.options) == (header.terms, options)

    def draft(self, tokens: Tokens, tickets: tuple[str, ...], now: float) -> Draft:
        header = self.header(new_id(), self.secret)
        match = LiveMatch(header, self.options, tokens, now)
        row = NewMatch(
            id=match.id,
            game=match.game_name,
            setup_digest=self.setup.digest,
            setup=self.setup.text,
            terms=header.terms,
            secret=header.secret.hex(),
            commitment=header.commitment,
            # Only a summary ends a match in the store, even one that is over at once.
            state=(MatchState.LIVE if match.referee.result else match.referee.state).value,
            tokens=tokens,
            options=self.options,
            request=self.request_id and self.request,
            owners=tuple(match.owners()),
            tickets=tickets,
            addressed=self.addressed,
        )
        return Draft(match, row)
