"""The terms that matches are made on: an operator's mode, or with no name, those of one request."""

import json
from dataclasses import dataclass, fields, replace
from typing import Any, Final

from arbiter.core.credentials import hash_of
from arbiter.core.game import Collectible
from arbiter.core.refusal import invalid_request
from arbiter.match.header import Clock, Seat, Setup
from arbiter.runtime.lobby.match_plan import MatchPlan, cannot_be_rated, check_stand_in
from arbiter.store.modes import StoredMode, queue_of
from arbiter.store.options import MatchOptions

DEFAULT_CLOCK: Final = Clock(decision_ms=60_000)
MAX_WAIT_MS: Final = 600_000


@dataclass(frozen=True)
class Mode:
    """A new term needs a default, which the modes that are already stored will get."""

    name: str
    setup: Setup
    # Without this, the server's catalog takes the place of the setup's whenever the mode is used.
    own_catalog: bool = False
    seat_count: int = 2
    clock: Clock | None = None
    wait_for_joins: bool = False
    house_bot: str = ""
    house_bot_after_ms: int = 0
    stand_in: str = ""
    rated: bool = False
    rating_pool: str = ""
    owned_cards_only: bool = False

    def __post_init__(self) -> None:
        self.setup.check_seats(self.seat_count)
        if self.house_bot_after_ms > MAX_WAIT_MS:
            raise invalid_request(f"house_bot_after_ms is at most {MAX_WAIT_MS}")
        if self.rated and self.house_bot:
            raise cannot_be_rated("is between players, so it takes no house_bot")
        if self.stand_in:
            check_stand_in(self.setup, self.clock or DEFAULT_CLOCK, self.rated)
        if self.owned_cards_only and not isinstance(self.setup.game, Collectible):
            raise invalid_request(f"{self.setup.game.name} has no cards to own")

    @property
    def queue(self) -> str:
        """The same for callers who may be paired, whatever becomes of the mode or the server's catalog."""
        if self.name:
            return queue_of(self.name)
        terms = self.seat_count, self.clock or DEFAULT_CLOCK, self.wait_for_joins, self.stand_in
        return hash_of(self.setup.without_catalog, repr(terms))

    def plan(self, seats: tuple[Seat, ...], options: MatchOptions, **rest: Any) -> MatchPlan:
        """`rest` is for the plan's other fields. Whether the match is rated is up to `options`."""
        if len(seats) != self.seat_count:
            raise invalid_request(f"the mode {self.name} has {self.seat_count} seats, not {len(seats)}")
        options = replace(
            options,
            mode=self.name,
            rating_pool=self.rating_pool if options.rated else "",
            owned_cards_only=self.owned_cards_only,
        )
        return MatchPlan(
            self.setup,
            seats,
            self.clock,
            wait_for_joins=self.wait_for_joins,
            stand_in=self.stand_in,
            options=options,
            **rest,
        )

    def dump(self) -> StoredMode:
        terms = {term.name: getattr(self, term.name) for term in fields(self)[2:]}
        terms["clock"] = self.clock and [self.clock.decision_ms, self.clock.reserve_ms]
        return StoredMode(self.name, self.setup.digest, json.dumps(terms))

    @classmethod
    def load(cls, stored: StoredMode, setup: Setup) -> "Mode":
        terms = json.loads(stored.terms)
        return cls(stored.name, setup, **terms | {"clock": terms["clock"] and Clock(*terms["clock"])})
