"""The one input that is made for every move. It stands apart so that it can be compiled."""

from typing import Any, final

from mypy_extensions import mypyc_attr

from arbiter.core.game import AnyGame


@final
@mypyc_attr(acyclic=True, free_list_len=1)
class Act:
    """A seat's action for a decision, and the thinking time that it was charged."""

    __slots__ = ("action", "by_stand_in", "charged_ms", "decision", "seat")

    def __init__(
        self, seat: int, decision: int, action: Any, charged_ms: int = 0, by_stand_in: bool = False
    ) -> None:
        self.seat = seat
        self.decision = decision
        self.action = action
        self.charged_ms = charged_ms
        self.by_stand_in = by_stand_in

    def __reduce__(self) -> tuple[object, ...]:
        """Without this, a compiled class cannot be copied or pickled."""
        return Act, (self.seat, self.decision, self.action, self.charged_ms, self.by_stand_in)

    def line(self, game: AnyGame) -> str:
        kind = "stand-in-act" if self.by_stand_in else "act"
        return f"{kind} {self.seat} {self.decision} {self.charged_ms} {game.dump_action(self.action)}"
