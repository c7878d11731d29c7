"""Plays seats on one Play stream after another, until their matches are over.

Nothing is remembered as sent. A new stream is prompted again for whatever is still owed, and a seat answers
a decision that it has seen before with the answer that it kept.
"""

import asyncio
import time
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Coroutine, Iterable
from contextlib import aclosing, suppress
from dataclasses import dataclass, field
from typing import Any, Final

from arbiter.core.credentials import PLAYER, SEAT, Credential
from arbiter.core.errors import ArbiterError
from arbiter.core.refereeing import Refereeing
from arbiter.v1 import bot_service_pb2 as pb
from arbiter.v1.match_pb2 import MatchView
from arbiter_client._connection import Connection
from arbiter_client._failures import CODE_NAMES, Outage, client_closed, may_pass
from arbiter_client._outbox import MAX_ITEM_BYTES, Item, Outbox
from arbiter_client._result import SeatResult
from arbiter_client._seat import BotSeat
from arbiter_client._stream import play_stream
from arbiter_client._thinker import BotThread, Question, Thinker

# Play pauses while this many results wait for the caller to take them.
MAX_RESULTS_WAITING: Final = 20_000
MAX_MATCHES_REMEMBERED: Final = 20_000

# The match moved on before the item came, through a timeout, a departure, a revocation or another stream.
_OVERTAKEN: Final = {"NOT_YOUR_SEAT", *Refereeing.__members__} - {Refereeing.WRONG_COMMITMENT.name}
_REWOUND: Final = "MATCH_REWOUND"


@dataclass
class _Match:
    # A token does not say which seat it is for, so tokens are kept by match. There are none with a key.
    tokens: list[str] = field(default_factory=list)
    seats: dict[int, BotSeat] = field(default_factory=dict)
    reported: set[int] = field(default_factory=set)
    outage: Outage | None = None


class Play:
    def __init__(
        self,
        connection: Connection,
        new_seat: Callable[[str, int], BotSeat],
        on_error: Callable[[ArbiterError], object] | None,
        bot_thread: BotThread | None = None,
    ) -> None:
        self._connection = connection
        self._new_seat = new_seat
        self._on_error = on_error
        self._by_key = False
        self._expects_seats = True
        self._matches: dict[str, _Match] = {}
        # With a key: the seats, and whole matches, whose further prompts must not start them afresh.
        self._closed: dict[tuple[str, int | None], None] = {}
        self._stream = 0
        self._outbox = Outbox()
        self._thinker = Thinker(self._take_answer, bot_thread)
        self._tasks: set[asyncio.Task[None]] = set()
        self._results: deque[SeatResult] = deque()
        self._failure: BaseException | None = None
        self._news = asyncio.Event()
        self._results_taken = asyncio.Event()

    async def run(
        self, tokens: Iterable[str] | AsyncIterable[str] | None
    ) -> AsyncGenerator[SeatResult, None]:
        try:
            key = self._key_for(tokens)
            if tokens is None:
                self._by_key = True
            else:
                self._spawn(self._add_all(tokens))
            self._spawn(self._stay_connected(key))
            while True:
                self._news.clear()
                while self._results:
                    yield self._results.popleft()
                self._results_taken.set()
                if self._failure is not None:
                    raise self._failure
                if not self._matches and not self._expects_seats:
                    return
                await self._news.wait()
        finally:
            self._thinker.stop()
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)

    def _key_for(self, tokens: object) -> str:
        """A player's key would bring all its seats onto a stream that is meant for some tokens."""
        key = self._connection.key
        credential = Credential.parse(key)
        if tokens is not None:
            return "" if credential else key
        if credential is None or credential.kind != PLAYER:
            raise ArbiterError(
                "PERMISSION_DENIED", "PLAYER_ONLY", "playing needs seat tokens or a player key"
            )
        return key

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._on_task_done)

    def _on_task_done(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled():
            if error := task.exception():
                self._fail(error)
        elif self._connection.closed:
            self._fail(client_closed())

    def _fail(self, error: BaseException) -> None:
        self._failure = self._failure or error
        self._thinker.stop()
        self._news.set()

    async def _add_all(self, tokens: Iterable[str] | AsyncIterable[str]) -> None:
        if isinstance(tokens, AsyncIterable):
            async for token in tokens:
                self._add(token)
        else:
            for token in [tokens] if isinstance(tokens, str) else tokens:
                self._add(token)
        self._expects_seats = False
        self._news.set()

    def _add(self, token: str) -> None:
        credential = Credential.parse(token)
        if credential and credential.kind == SEAT:
            match = self._matches.setdefault(credential.subject, _Match())
            if token not in match.tokens:
                match.tokens.append(token)
                self._outbox.put(pb.Attachment(seat_token=token))
        elif token:
            self._abandon("", ArbiterError("UNAUTHENTICATED", "WRONG_TOKEN", "that is not a seat token"))

    async def _stay_connected(self, key: str) -> None:
        outage = self._connection.outage()
        shows_token = not key
        while True:
            # With no credentials, the stream would wait behind any flood of strangers at our address.
            tokens = (token for each in self._matches.values() for token in each.tokens)
            token = next(tokens, "") if shows_token else ""
            try:
                await self._play_stream(key or token, outage)
            except ArbiterError as error:
                # The fault may be that one token's, which an attachment will then report.
                if token and not may_pass(error):
                    shows_token = False
                    continue
                shows_token = not key
                # When many bots come back at once, some may meet a limit on calls or streams.
                if self._connection.closed or not (may_pass(error) or error.reason == "LIMIT_REACHED"):
                    raise
                self._stream += 1
                await asyncio.sleep(outage.pause_after(error))

    async def _play_stream(self, key: str, outage: Outage) -> None:
        outbox = Outbox()
        async with aclosing(play_stream(self._connection, key, outbox)) as responses:
            async for response in responses:
                if self._outbox is not outbox:
                    outage.end()
                    self._resume(outbox)
                self._take_response(response)
                while len(self._results) >= MAX_RESULTS_WAITING:
                    self._results_taken.clear()
                    await self._results_taken.wait()

    def _resume(self, outbox: Outbox) -> None:
        self._outbox = outbox
        for match in self._matches.values():
            seats = match.seats.values()
            seen = min(seat.revision for seat in seats) if seats and len(seats) == len(match.tokens) else 0
            match.outage = None
            for token in match.tokens:
                self._outbox.put(pb.Attachment(seat_token=token, after_revision=seen))
        if self._by_key and self._matches:
            self._spawn(
                self._find_ended([seat for each in self._matches.values() for seat in each.seats.values()])
            )

    def _take_response(self, response: pb.PlayResponse) -> None:
        questions: list[Question] = []
        ended: set[str] = set()
        rewound = {refusal.match_id for refusal in response.refusals if refusal.reason == _REWOUND}
        for prompt in response.prompts:
            seat = self._seat(prompt.match_id, prompt.seat)
            if seat is None:
                continue
            seat.stream = self._stream
            seat.see(prompt.events)
            view = prompt.view
            if view.revision < seat.revision and prompt.HasField("view"):
                rewound.add(seat.match_id)
            elif view.stand_in_seats and seat.number in view.stand_in_seats:
                if not seat.dismissing:
                    seat.dismissing = True
                    self._spawn(self._dismiss_stand_in(seat))
            elif seat.number in view.to_act[:]:
                decision = view.decision
                if decision != seat.decision:
                    seat.decision, seat.answer, seat.outage = decision, None, None
                    seat.prompted_at = time.monotonic()
                    questions.append((seat, view, decision, len(seat.events)))
                elif seat.answer is not None:
                    self._outbox.put(seat.answer)
            elif view.HasField("result"):
                self._report(seat, view)
                ended.add(seat.match_id)
            elif seat.number in view.awaited_seats:
                self._outbox.put(seat.joining(prompt.match))
        if questions:
            self._thinker.ask(questions)
        for refusal in response.refusals:
            self._take_refusal(refusal)
        if not self._by_key:
            for match_id in ended & self._matches.keys():
                self._spawn(self._close_match(match_id))
        if rewound:
            for match_id in rewound & self._matches.keys():
                self._start_again(self._matches[match_id])
            # Only a new stream sends every seat its match from the start.
            raise ArbiterError("UNAVAILABLE", _REWOUND, "a failover lost the last moves of a match")

    async def _dismiss_stand_in(self, seat: BotSeat) -> None:
        """Only the seat's own token works. If none does, the seat's next turn brings another try."""
        for token in self._matches.get(seat.match_id, _Match()).tokens[:] or [""]:
            with suppress(ArbiterError):
                fields = {"match_id": seat.match_id, "seat": seat.number}
                await self._connection.call("DismissStandIn", token, fields)
        seat.dismissing = False

    def _start_again(self, match: _Match) -> None:
        """Each seat gets a new bot, since the old one has seen moves that the server has lost."""
        for number, old in match.seats.items():
            old.decision = -1
            match.seats[number] = self._new_seat(old.match_id, number)
            match.seats[number].join = old.join

    def _seat(self, match_id: str, number: int) -> BotSeat | None:
        """None for a seat that has been reported or abandoned."""
        match = self._matches.get(match_id)
        if match is not None and (seat := match.seats.get(number)):
            return seat
        if self._by_key and (match_id, number) not in self._closed and (match_id, None) not in self._closed:
            match = self._matches.setdefault(match_id, _Match())
        elif self._by_key or match is None or number in match.reported:
            return None
        seat = match.seats[number] = self._new_seat(match_id, number)
        return seat

    def _take_answer(self, seat: BotSeat, answer: pb.PlayAction | Exception) -> None:
        if isinstance(answer, ArbiterError):
            self._abandon(seat.match_id, answer)
        elif isinstance(answer, Exception):
            self._fail(answer)
        elif answer.ByteSize() > MAX_ITEM_BYTES:
            message = f"{seat}: the action is illegal: it has over {MAX_ITEM_BYTES} bytes"
            self._abandon(seat.match_id, ArbiterError("INVALID_ARGUMENT", "INVALID_ACTION", message))
        elif answer.decision == seat.decision:
            seat.answer = answer
            if seat.stream == self._stream:
                self._outbox.put(answer)

    def _take_refusal(self, refusal: pb.PlayRefusal) -> None:
        where = f"match {refusal.match_id}" + (f", seat {refusal.seat}" if refusal.HasField("seat") else "")
        if refusal.decision:
            where += f", decision {refusal.decision}: the action was refused"
        error = ArbiterError(
            CODE_NAMES.get(refusal.code, "UNKNOWN"), refusal.reason, f"{where}: {refusal.message}"
        )
        match = self._matches.get(refusal.match_id)
        if refusal.reason == "WRONG_TOKEN":
            if match is not None:
                self._lose_seat(match, refusal, error)
        elif error.code != "UNAVAILABLE":
            if refusal.reason not in _OVERTAKEN and refusal.reason != _REWOUND:
                self._abandon(refusal.match_id, error)
        elif match is not None:
            if refusal.seat_token:
                self._send_later(match, pb.Attachment(seat_token=refusal.seat_token), error)
            elif (seat := match.seats.get(refusal.seat)) and seat.decision == refusal.decision:
                self._send_later(seat, seat.answer if refusal.decision else seat.join, error)

    def _lose_seat(self, match: _Match, refusal: pb.PlayRefusal, error: ArbiterError) -> None:
        """Any other seat that we have in the match plays on."""
        if refusal.seat_token in match.tokens:
            match.tokens.remove(refusal.seat_token)
            if match.tokens:
                self._tell(error)
            else:
                self._abandon(refusal.match_id, error)
        elif refusal.HasField("seat"):
            if seat := match.seats.pop(refusal.seat, None):
                seat.decision = -1
            # The server then refuses whichever of them were that seat's.
            for token in match.tokens:
                self._outbox.put(pb.Attachment(seat_token=token))

    def _send_later(self, owner: BotSeat | _Match, item: Item | None, error: ArbiterError) -> None:
        """If the stream breaks meanwhile, the item goes to an outbox that nobody reads, as it should."""
        if item is not None:
            owner.outage = owner.outage or self._connection.outage()
            try:
                asyncio.get_running_loop().call_later(owner.outage.pause_after(error), self._outbox.put, item)
            except ArbiterError as gave_up:
                self._fail(gave_up)

    def _report(self, seat: BotSeat, ending: MatchView) -> None:
        match = self._matches.get(seat.match_id)
        if match is not None and seat.number in match.seats:
            del match.seats[seat.number]
            seat.decision = -1
            match.reported.add(seat.number)
            if not match.seats and len(match.reported) >= len(match.tokens):
                del self._matches[seat.match_id]
            self._remember(seat.match_id, seat.number)
            self._results.append(seat.result(ending))
            self._news.set()

    def _abandon(self, match_id: str, error: ArbiterError) -> None:
        for seat in self._matches.pop(match_id, _Match()).seats.values():
            seat.decision = -1
        self._remember(match_id, None)
        self._news.set()
        self._tell(error)

    def _tell(self, error: ArbiterError) -> None:
        try:
            if self._on_error is None:
                raise error
            self._on_error(error)
        except Exception as raised:
            self._fail(raised)

    def _remember(self, match_id: str, number: int | None) -> None:
        if self._by_key:
            self._closed[match_id, number] = None
            if len(self._closed) > MAX_MATCHES_REMEMBERED:
                del self._closed[next(iter(self._closed))]

    async def _find_ended(self, seats: list[BotSeat]) -> None:
        """A key's new stream holds only unfinished matches, so it says nothing of those that just ended."""
        stream = self._stream
        for seat in seats:
            if stream == self._stream and seat.stream != stream and seat.decision >= 0:
                await self._catch_up(seat.match_id, "", seat.number)

    async def _close_match(self, match_id: str) -> None:
        """Some of a match's tokens have had no result. Two may be for one seat, and then none is coming."""
        match = self._matches.get(match_id, _Match())
        for token in match.tokens:
            await self._catch_up(match_id, token, None)
        if self._matches.get(match_id) is match:
            del self._matches[match_id]
            self._news.set()

    async def _catch_up(self, match_id: str, token: str, number: int | None) -> None:
        """Reports the seat if its match is over, without the stream."""
        outage = self._connection.outage()
        while match_id in self._matches:
            try:
                got = await self._connection.call("GetMatch", token, {"match_id": match_id, "seat": number})
                if got.view.HasField("result") and (seat := self._seat(match_id, got.view.seat)):
                    async with aclosing(
                        self._connection.watch(match_id, token, seat.number, seat.revision)
                    ) as rest:
                        async for update in rest:
                            seat.see(update.events)
                    self._report(seat, got.view)
                return
            except ArbiterError as error:
                if may_pass(error):
                    raise
                if error.reason == "LIMIT_REACHED":
                    await asyncio.sleep(outage.pause_after(error))
                else:
                    self._abandon(match_id, error)
