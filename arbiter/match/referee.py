"""The referee of one match: it checks inputs, applies them, and tells each seat what it may know."""

from collections.abc import Iterable
from operator import attrgetter
from typing import Any, Final, final

from arbiter.core.game import Event, PublicEvent, View
from arbiter.core.position import Position
from arbiter.core.refereeing import Refereeing
from arbiter.core.refusal import Refusal, invalid_request
from arbiter.match.act import Act
from arbiter.match.bot_memory import BotMemory
from arbiter.match.events import (
    Aborted,
    ActionSealed,
    ClockRestarted,
    Departure,
    SeatClaimed,
    SeatJoined,
    StandInDismissed,
    StandInSeated,
    TimedOut,
)
from arbiter.match.header import Header, Seat, check_name
from arbiter.match.inputs import (
    Abort,
    AbortCause,
    Claim,
    DismissStandIn,
    Input,
    Join,
    Leave,
    LeaveCause,
    RestartClock,
    Timeout,
)
from arbiter.match.outcome import MatchState, Result

MAX_ENTROPY_BYTES: Final = 64
EXPIRIES_TO_FORFEIT: Final = 3
# Compiled, `position.winner` would read the base class's field, and miss one that a game declares itself.
_winner_of: Final = attrgetter("winner")


@final
class Referee:
    """Pure and deterministic: the same header and inputs always give the same match.

    `check` never changes anything and `apply` never refuses, so a caller can store an input between them.
    """

    def __init__(self, header: Header) -> None:
        self.header = header
        self.seats: list[Seat] = list(header.seats)
        self.inputs: list[Input] = []
        # Event i has revision i + 1.
        self.events: list[Event] = []
        self.decision = 0
        # The seats whose action is still missing.
        self.to_act: tuple[int, ...] = ()
        self.sealed: dict[int, Any] = {}
        # The seats that the stand-in is playing.
        self.stood_in: set[int] = set()
        self.entropy: dict[int, bytes] = {}
        self.departures: list[Departure] = []
        self.result: Result | None = None
        self.position: Position[Any] | None = None
        clock = header.clock
        self.decision_ms: int = clock.decision_ms if clock else 0
        self.reserves_ms: list[int] = [clock.reserve_ms if clock else 0] * len(self.seats)
        self._expiries = [0] * len(self.seats)
        # Where each input that may be repeated is among the inputs, besides actions and claims.
        self._places: dict[Input, int] = {}
        self._seed = b""
        self._memories: list[BotMemory | None] = [None] * len(self.seats)
        self._start_if_ready()

    @property
    def state(self) -> MatchState:
        if self.result is not None:
            return MatchState.ABORTED if self.result.abort_cause else MatchState.FINISHED
        return MatchState.WAITING if self.position is None else MatchState.LIVE

    def awaited(self) -> list[int]:
        """The seats that must still be claimed, or join, before the match starts."""
        joins = self.header.wait_for_joins
        return [
            number
            for number, seat in enumerate(self.seats)
            if seat.invited
            or (joins and not seat.house_bot and not seat.fixed_action and number not in self.entropy)
        ]

    def has_left(self, seat: int) -> bool:
        return any(departure.seat == seat for departure in self.departures)

    def house_bot_at(self, seat: int) -> str:
        """The house bot that plays the seat now, for good or as its stand-in; empty if none does."""
        return self.header.stand_in if self.stood_in and seat in self.stood_in else self.seats[seat].house_bot

    def allowance_ms(self, seat: int) -> int:
        """How long `seat` may think about one decision, in a match with a clock."""
        return self.decision_ms + self.reserves_ms[seat]

    def bot_view(self, seat: int, with_history: bool = True) -> View:
        """A live match's view, with the seat's own randomness and, unless spared, its history and time."""
        assert self.position is not None
        memory = self._memories[seat]
        if memory is None:
            memory = self._memories[seat] = BotMemory(self._seed, seat)
        view = self.position.view(seat)
        if with_history:
            for index in range(len(memory.history), len(self.events)):
                event = self.events[index]
                memory.history.append(event if isinstance(event, PublicEvent) else event.seen_by(seat))
            memory.give(view, self.decision)
            view.time_left_ms = self.allowance_ms(seat) if self.decision_ms else None
        else:
            memory.lend_rng(view, self.decision)
        return view

    def repeated(self, entry: Input) -> int:
        """The index of the accepted input that `entry` says again, or -1."""
        if isinstance(entry, Act):
            if entry.decision == self.decision and entry.seat in self.to_act:
                return -1
            # Each earlier decision took at least one input, and nearly always just one.
            for index in range(max(0, entry.decision - 1), len(self.inputs)):
                old = self.inputs[index]
                if isinstance(old, Act):
                    if old.decision > entry.decision:
                        break
                    if (
                        old.decision == entry.decision
                        and old.seat == entry.seat
                        and old.action == entry.action
                        and old.by_stand_in == entry.by_stand_in
                    ):
                        return index
        elif isinstance(entry, Claim):
            for index, old in enumerate(self.inputs):
                if isinstance(old, Claim) and old.seat == entry.seat:
                    return index if entry.player_id and old.player_id == entry.player_id else -1
        else:
            return self._places.get(entry, -1)
        return -1

    def check(self, entry: Input) -> None:
        """Raises a Refusal unless `entry` may be applied now."""
        if self.result is not None:
            raise Refusal(Refereeing.MATCH_OVER, "the match is over")
        if isinstance(entry, Act):
            if self.stood_in or entry.by_stand_in:
                self._check_holder(entry.seat, entry.by_stand_in)
            self._check_owed(entry.seat, entry.decision).check(entry.seat, entry.action)
        elif isinstance(entry, Claim):
            self._check_seated(entry.seat)
            check_name(entry.name)
            if not self.seats[entry.seat].invited:
                raise Refusal(Refereeing.INVITATION_USED, f"seat {entry.seat} is already taken")
        elif isinstance(entry, Join):
            self._check_join(entry)
        elif isinstance(entry, Leave):
            self._check_seated(entry.seat)
        elif isinstance(entry, Timeout):
            self._check_clock(entry.decision)
            if not entry.seats or list(entry.seats) != sorted(set(entry.seats)):
                raise invalid_request("a timeout names its seats once each, in rising order")
            for seat in entry.seats:
                self._check_owed(seat, entry.decision)
                self._check_holder(seat, False)
        elif isinstance(entry, DismissStandIn):
            self._check_seated(entry.seat)
            self._check_holder(entry.seat, True)
        elif isinstance(entry, RestartClock):
            self._check_clock(entry.decision)

    def apply(self, entry: Input) -> None:
        """Applies an input that has passed `check`."""
        self.inputs.append(entry)
        if isinstance(entry, Act):
            self._act(entry)
            return
        if isinstance(entry, (Join, Leave, DismissStandIn, Abort)):
            self._places[entry] = len(self.inputs) - 1
        if isinstance(entry, Claim):
            self.seats[entry.seat] = Seat(entry.name or self.seats[entry.seat].name, "", entry.player_id)
            self.events.append(SeatClaimed(entry.seat, self.seats[entry.seat].name))
            self._start_if_ready()
        elif isinstance(entry, Join):
            self.entropy[entry.seat] = entry.entropy
            self.events.append(SeatJoined(entry.seat, bool(entry.entropy)))
            self._start_if_ready()
        elif isinstance(entry, Leave):
            self._leave([entry.seat], entry.cause)
        elif isinstance(entry, Timeout):
            self._time_out(list(entry.seats))
        elif isinstance(entry, RestartClock):
            self.events.append(ClockRestarted())
        elif isinstance(entry, DismissStandIn):
            self.stood_in.remove(entry.seat)
            self._hand_over(entry.seat, StandInDismissed(entry.seat))
        else:
            self._abort(entry.cause)

    def play(self, inputs: Iterable[Input]) -> None:
        for entry in inputs:
            self.check(entry)
            self.apply(entry)

    def _check_seated(self, seat: int) -> None:
        if not 0 <= seat < len(self.seats):
            raise invalid_request(f"the match has no seat {seat}")
        if self.has_left(seat):
            raise Refusal(Refereeing.SEAT_HAS_LEFT, f"seat {seat} has left the match")

    def _check_holder(self, seat: int, stand_in: bool) -> None:
        if seat in self.stood_in and not stand_in:
            raise Refusal(Refereeing.STAND_IN_PLAYING, f"the stand-in plays seat {seat} until DismissStandIn")
        if stand_in and seat not in self.stood_in:
            raise Refusal(Refereeing.STALE_DECISION, f"no stand-in is playing seat {seat}")

    def _check_decision(self, decision: int) -> Position[Any]:
        if self.position is None:
            raise Refusal(Refereeing.MATCH_NOT_STARTED, f"the match is waiting for seats {self.awaited()}")
        if decision != self.decision:
            raise Refusal(Refereeing.STALE_DECISION, f"the open decision is {self.decision}, not {decision}")
        return self.position

    def _check_owed(self, seat: int, decision: int) -> Position[Any]:
        if seat in self.to_act:
            return self._check_decision(decision)
        self._check_seated(seat)
        self._check_decision(decision)
        if seat in self.sealed:
            raise Refusal(
                Refereeing.ALREADY_ACTED, f"seat {seat} has sealed another action for this decision"
            )
        owing = " and ".join([f"seat {other}" for other in self.to_act])
        raise Refusal(Refereeing.NOT_YOUR_TURN, f"it is not seat {seat}'s turn: the match waits for {owing}")

    def _check_clock(self, decision: int) -> None:
        self._check_decision(decision)
        if not self.decision_ms:
            raise invalid_request("the match has no clock")

    def _check_join(self, entry: Join) -> None:
        self._check_seated(entry.seat)
        if entry.seat in self.entropy:
            raise Refusal(Refereeing.ALREADY_JOINED, f"seat {entry.seat} has joined with other entropy")
        if entry.seat not in self.awaited() or self.seats[entry.seat].invited:
            raise Refusal(
                Refereeing.JOIN_NOT_NEEDED, f"the match does not wait for seat {entry.seat} to join"
            )
        if len(entry.entropy) > MAX_ENTROPY_BYTES:
            raise invalid_request(f"entropy has over {MAX_ENTROPY_BYTES} bytes")
        if entry.entropy and self.header.chosen_seed:
            raise invalid_request("the match's seed was chosen, so join with no entropy")

    def _start_if_ready(self) -> None:
        if not self.awaited():
            setup = self.header.setup
            self._seed = self.header.seed(self.entropy)
            self.position = setup.game.start(setup.settings, len(self.seats), self._seed, self.events)
            self._open_decision(self.position)
            for number, seat in enumerate(self.seats):
                if seat.fixed_action:
                    self._seal(number, setup.game.load_action(seat.fixed_action), self.position)

    def _open_decision(self, position: Position[Any]) -> None:
        if self.sealed:
            self.sealed = {}
        self.decision += 1
        self.to_act = position.to_act
        if not self.to_act:
            self.result = Result(_winner_of(position), tuple(self.departures))

    def _act(self, entry: Act) -> None:
        position, seat = self.position, entry.seat
        assert position is not None
        if not entry.by_stand_in:
            self._expiries[seat] = 0
        if entry.charged_ms > self.decision_ms:
            self.reserves_ms[seat] = max(0, self.allowance_ms(seat) - entry.charged_ms)
        if len(self.to_act) == 1 and not self.sealed:
            position.play(seat, entry.action)
            self._open_decision(position)
        else:
            self._seal(seat, entry.action, position)

    def _seal(self, seat: int, action: Any, position: Position[Any]) -> None:
        self.sealed[seat] = action
        self.events.append(ActionSealed(seat))
        self._stop_waiting_for([seat], position)

    def _stop_waiting_for(self, seats: list[int], position: Position[Any]) -> None:
        """Once no seat owes the decision, plays its sealed actions and opens the next."""
        self.to_act = tuple([seat for seat in self.to_act if seat not in seats])
        if any(seat not in position.to_act for seat in (*self.to_act, *self.sealed)):
            # The game has called the decision off, as it does when it ends.
            self._open_decision(position)
        elif not self.to_act:
            for seat in sorted(self.sealed):
                position.play(seat, self.sealed[seat])
            self._open_decision(position)

    def _time_out(self, seats: list[int]) -> None:
        position = self.position
        assert position is not None
        for seat in seats:
            self.reserves_ms[seat] = 0
            self._expiries[seat] += 1
            self.events.append(TimedOut(seat))
        limit = 1 if self.header.strict else EXPIRIES_TO_FORFEIT
        spent = [seat for seat in seats if self._expiries[seat] >= limit]
        decision = self.decision
        if spent:
            self._leave(spent, LeaveCause.TIMEOUT)
        late = [seat for seat in seats if seat not in spent]
        if late and self.decision == decision:
            if self.header.stand_in:
                for seat in late:
                    self.stood_in.add(seat)
                    self._places.pop(DismissStandIn(seat), None)
                    self._hand_over(seat, StandInSeated(seat))
            elif position.play_fallback(late):
                self._stop_waiting_for(late, position)
            else:
                self._leave(late, LeaveCause.TIMEOUT)

    def _hand_over(self, seat: int, event: Event) -> None:
        """Whoever gets a seat on its turn gets a new decision, and so a prompt and a clock of its own."""
        self.events.append(event)
        if seat in self.to_act:
            self.decision += 1

    def _leave(self, seats: list[int], cause: LeaveCause) -> None:
        for seat in seats:
            self.departures.append(Departure(seat, cause))
            self.events.append(self.departures[-1])
        position = self.position
        if position is None:
            self._abort(AbortCause.WITHDRAWN)
            return
        position.leave(seats)
        for seat in seats:
            self.sealed.pop(seat, None)
            self.stood_in.discard(seat)
        # A leave out of turn keeps the decision, so that an action on its way is not made stale.
        self._stop_waiting_for(seats, position)

    def _abort(self, cause: AbortCause) -> None:
        self.events.append(Aborted(cause))
        self.to_act = ()
        self.result = Result(None, tuple(self.departures), cause)
