"""The results of a run of matches in one pairing, in the compact form that is passed around and stored."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Final, NamedTuple

from arbiter.match.outcome import Result

# In place of a winning seat.
DRAW: Final = 8
# A match that was aborted or that no seat could play. It is neither rated nor played again.
VOID: Final = 9


class Cause(StrEnum):
    """Why a bot lost a match without being beaten."""

    TIMEOUT = "timeout"
    ILLEGAL_ACTION = "illegal-action"
    RESIGNED = "resigned"
    # It raised an exception.
    CRASH = "crash"
    # Its process ended.
    EXIT = "exit"
    FLOOD = "flood"
    NO_START = "no-start"
    # It had failed too often in this pairing to be started again.
    WITHDRAWN = "withdrawn"


class Fault(NamedTuple):
    # The match's index in its pairing.
    match: int
    entrant: int
    cause: Cause
    # It may name a card.
    detail: str = ""
    # The end of what the bot printed.
    output: str = ""
    # What may be published in place of the detail.
    public: str = ""
    # Whether the bot's process had to be replaced, though the cause alone would not call for that.
    out_of_step: bool = False


class Thinking(NamedTuple):
    decisions: int = 0
    seconds: float = 0.0
    longest: float = 0.0

    def plus(self, other: "Thinking") -> "Thinking":
        return Thinking(
            self.decisions + other.decisions, self.seconds + other.seconds, max(self.longest, other.longest)
        )


def winner_of(result: Result) -> int:
    if result.abort_cause:
        return VOID
    return DRAW if result.winner is None else result.winner


@dataclass
class ResultBatch:
    """Consecutive matches in one pairing, perhaps just one, from the index `first`."""

    pairing: int
    first: int
    # For each match: the winning seat, DRAW or VOID; and how many actions it took.
    winners: list[int] = field(default_factory=list)
    actions: list[int] = field(default_factory=list)
    # In the order of their matches.
    faults: list[Fault] = field(default_factory=list)
    # By entrant.
    thinking: dict[int, Thinking] = field(default_factory=dict)
    # For each match, if the plan asks for it: seat 0's luck, in wins.
    luck: list[float] = field(default_factory=list)
    # On a server, where each match's result comes alone.
    match_id: str = ""
    # Whether they were counted once and for all, so that a walkover stands even if nobody could play.
    upheld: bool = False

    @property
    def end(self) -> int:
        return self.first + len(self.winners)

    def between(self, first: int, end: int) -> "ResultBatch":
        """Only those matches. Thinking time is not kept by match, so it stays whole."""
        part = slice(first - self.first, end - self.first)
        faults = [fault for fault in self.faults if first <= fault.match < end]
        winners, actions, luck = self.winners[part], self.actions[part], self.luck[part]
        return replace(self, first=first, winners=winners, actions=actions, faults=faults, luck=luck)

    def dump(self) -> dict[str, Any]:
        """As JSON data. This form is stored, so a key's meaning never changes."""
        return {
            "table": self.pairing,
            "first": self.first,
            "winners": self.winners,
            "actions": self.actions,
            "faults": self.faults,
            "thinking": [[entrant, *spent] for entrant, spent in self.thinking.items()],
            **{key: value for key in ("luck", "match_id", "upheld") if (value := getattr(self, key))},
        }

    @classmethod
    def load(cls, plain: Mapping[str, Any]) -> "ResultBatch":
        return cls(
            plain["table"],
            plain["first"],
            plain["winners"],
            plain["actions"],
            [Fault(match, who, Cause(cause), *rest) for match, who, cause, *rest in plain["faults"]],
            {entrant: Thinking(*spent) for entrant, *spent in plain["thinking"]},
            plain.get("luck", []),
            plain.get("match_id", ""),
            plain.get("upheld", False),
        )
