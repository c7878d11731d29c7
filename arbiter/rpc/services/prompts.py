"""A Play stream's seats: which of them have news to prompt, and which an action answers for.

It keeps a cursor for each seat and never a queue of messages, so a bot that stops reading costs no more.
"""

from collections import OrderedDict
from collections.abc import Collection
from typing import Any, Final

from librt.strings import BytesWriter

from arbiter.core.refusal import Refusal
from arbiter.match.act import Act
from arbiter.rpc.call_log import CallLog
from arbiter.rpc.refusals import message_of
from arbiter.rpc.services.match_messages import charged_ms, write_match
from arbiter.runtime.fair_time import FairTime
from arbiter.runtime.matches.listing import Listing
from arbiter.runtime.matches.live_match import LiveMatch
from arbiter.runtime.matches.orders import Order
from arbiter.runtime.matches.owned_cards import owner_of
from arbiter.runtime.matches.presence import Presence
from arbiter.runtime.wakeup import Wakeup
from arbiter.store.collections import Owner
from arbiter.v1 import bot_service_pb2 as pb
from arbiter.wire.clash.cards import write_collection
from arbiter.wire.codecs import CODECS
from arbiter.wire.packing import put_number, put_sized
from arbiter.wire.viewpoint import pack_prompt

PLAY: Final = "BotService/Play"
MAX_BATCH_ITEMS: Final = 1024
MAX_EVENTS_PER_MESSAGE: Final = 1000
# A full batch of ordinary prompts fits, and long histories cannot hold up the loop.
_RESPONSE_BYTES: Final = 160_000
_ENDED_REMEMBERED: Final = 2048
_PROMPTS: Final[int] = pb.PlayResponse.PROMPTS_FIELD_NUMBER
_SETTLED_BATCH_ID: Final[int] = pb.PlayResponse.SETTLED_BATCH_ID_FIELD_NUMBER


def action_order(match: LiveMatch, seat: int, item: Any) -> Order:
    """The order that a PlayAction or a SubmitActionRequest gives."""
    try:
        action = CODECS[match.game_name].read_action(item.action)
    except Refusal:
        if not match.header.strict:
            raise
        # The referee refuses this too, and makes a forfeit of it if the decision is the seat's.
        action = None
    return Order(match, Act(seat, item.decision, action))


class _HeldSeat:
    __slots__ = (
        "codec",
        "due",
        "follows",
        "inputs",
        "match",
        "owned",
        "prompted",
        "revision",
        "seat",
        "wakeup",
    )

    def __init__(
        self, match: LiveMatch, seat: int, revision: int, due: dict["_HeldSeat", None], wakeup: Wakeup
    ) -> None:
        self.match = match
        self.seat = seat
        self.codec = CODECS[match.game_name]
        self.revision = revision
        # The decision that the seat was last prompted for; 0 is the join.
        self.prompted = -1
        # How many inputs the match had by then.
        self.inputs = -1
        self.follows = False
        # Its player's collection, if the match holds it to that.
        self.owned: str | None = None
        self.due = due
        self.wakeup = wakeup

    def owner(self) -> str:
        return self.match.referee.seats[self.seat].player_id

    def wake(self) -> None:
        referee = self.match.referee
        owes = self.seat in (referee.to_act if referee.decision else referee.awaited())
        if self.follows:
            has_news = self.inputs != len(self.match.revisions)
        else:
            has_news = owes and self.prompted != referee.decision
        if has_news or referee.result is not None or self.match.set_aside:
            if not self.due:
                self.wakeup.wake()
            self.due[self] = None


class Prompter:
    def __init__(
        self, wakeup: Wakeup, max_seats: int, presence: Presence, time: FairTime, call_log: CallLog
    ) -> None:
        self.seats: dict[str, dict[int, _HeldSeat]] = {}
        # The seats of the matches that ended last, whose late actions still deserve their true answer.
        self.ended: OrderedDict[str, list[int]] = OrderedDict()
        self.refused = 0
        self._max_seats = max_seats
        self._presence = presence
        self._time = time
        self._call_log = call_log
        self._wakeup = wakeup
        self._count = 0
        self._follows = False
        self._due: dict[_HeldSeat, None] = {}
        self._settled_batch_id = 0
        # The next response's refusals, and nothing else.
        self._response = pb.PlayResponse()
        self._unsent_refusals = 0
        self._sent = Wakeup()

    def has_room(self, taken: int = 0) -> bool:
        return self._count + taken < self._max_seats

    def has_all_of(self, match_id: str, player_id: str) -> bool:
        """Whether the stream holds every seat that the player has, or may yet get, in the match."""
        held = self.seats.get(match_id)
        if not held:
            return match_id in self.ended
        seats = next(iter(held.values())).match.referee.seats
        return all(n in held for n, seat in enumerate(seats) if seat.invited or seat.player_id == player_id)

    def attach(self, match: LiveMatch, seat: int, revision: int, owned: dict[Owner, str]) -> None:
        """Attaching a seat again has it prompted again, from `revision`."""
        if old := self.seats.get(match.id, {}).get(seat):
            self._detach(old)
        held = self.seats.setdefault(match.id, {})[seat] = _HeldSeat(
            match, seat, revision, self._due, self._wakeup
        )
        self._count += 1
        match.add_listener(held)
        self._presence.opened(match, seat)
        held.follows = self._follows
        if owner := owner_of(match, seat):
            held.owned = owned.get(owner, "")
        held.wake()

    def follow(self) -> None:
        if not self._follows:
            self._follows = True
            for held in self._held():
                held.follows = True
                held.wake()

    def owners(self) -> set[str]:
        return {held.owner() for held in self._held()}

    def take_from(self, player_ids: Collection[str], refusal: Refusal) -> None:
        """A seat whose match is over keeps its last prompt."""
        for held in self._held():
            if held.owner() in player_ids and held.match.referee.result is None:
                self._take_off(held, refusal)

    def order_for(self, item: Any) -> Order | None:
        """The order for a PlayAction that names one of the stream's seats, as nearly all do."""
        held = self.seats.get(item.match_id)
        seat: int = item.seat
        if held is not None and seat in held and (seat or item.HasField("seat")):
            return action_order(held[seat].match, seat, item)
        return None

    def refuse(
        self, refusal: Refusal, match_id: str = "", about: dict[str, Any] | None = None
    ) -> pb.PlayRefusal:
        """Returns the message, for the caller to say more in. `about` tells the log whose item it was."""
        self._call_log.refused(refusal, PLAY, {**(about or {}), "match_id": match_id})
        self.refused += 1
        self._unsent_refusals += 1
        self._wakeup.wake()
        reason = refusal.reason
        return self._response.refusals.add(
            match_id=match_id, code=reason.code, reason=reason.name, message=message_of(refusal)
        )

    def settle(self, batch_id: int) -> None:
        if batch_id:
            self._settled_batch_id = batch_id
            self._wakeup.wake()

    async def wait_for_room(self) -> None:
        while self._unsent_refusals:
            await self._sent.wait()

    def has_news(self) -> bool:
        return bool(self._due or self._unsent_refusals or self._settled_batch_id)

    def next_response(self) -> bytes:
        """A PlayResponse. Its prompts are packed already, and parsing them would only undo that."""
        out = BytesWriter()
        now = self._time.now()
        for held in list(self._due)[:MAX_BATCH_ITEMS]:
            if held.match.set_aside:
                self._take_off(held, held.match.unusable())
            else:
                put_sized(out, _PROMPTS, self._pack_prompt(held, now))
                if len(out) > _RESPONSE_BYTES:
                    break
        if self._unsent_refusals:
            out.write(self._response.SerializeToString())
            self._response, self._unsent_refusals = pb.PlayResponse(), 0
            self._sent.wake()
        if self._settled_batch_id:
            put_number(out, _SETTLED_BATCH_ID, self._settled_batch_id)
            self._settled_batch_id = 0
        return out.getvalue()

    def close(self) -> None:
        for held in self._held():
            self._detach(held)

    def _held(self) -> list[_HeldSeat]:
        return [held for seats in self.seats.values() for held in seats.values()]

    def _take_off(self, held: _HeldSeat, refusal: Refusal) -> None:
        self.refuse(refusal, held.match.id).seat = held.seat
        self._detach(held)

    def _pack_prompt(self, held: _HeldSeat, now: float) -> bytes:
        match, after = held.match, held.revision
        referee = match.referee
        latest = len(referee.events)
        until = held.revision = min(latest, after + MAX_EVENTS_PER_MESSAGE)
        elapsed_ms = charged_ms(match, self._time, now)
        prompt = pack_prompt(match.id, referee, held.codec, held.seat, after, until, elapsed_ms)
        if until == latest:
            held.prompted, held.inputs = referee.decision, len(match.revisions)
            del self._due[held]
            if referee.result is not None:
                self._end(held)
            elif not referee.decision:
                to_join = pb.Prompt()
                write_match(Listing.of(match), to_join.match)
                prompt += to_join.SerializeToString()
            elif held.owned is not None and held.seat in referee.to_act:
                with_cards = pb.Prompt.FromString(prompt)
                write_collection(held.owned, with_cards.view.clash.collection)
                prompt = with_cards.SerializeToString()
        return prompt

    def _end(self, held: _HeldSeat) -> None:
        self._detach(held)
        seats = self.ended.setdefault(held.match.id, [])
        if held.seat not in seats:
            seats.append(held.seat)
        if len(self.ended) > _ENDED_REMEMBERED:
            self.ended.popitem(last=False)

    def _detach(self, held: _HeldSeat) -> None:
        seats = self.seats[held.match.id]
        del seats[held.seat]
        held.match.remove_listener(held)
        self._presence.closed(held.match, held.seat)
        self._due.pop(held, None)
        self._count -= 1
        if not seats:
            del self.seats[held.match.id]
