"""What the arbiter needs of a game under way."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Generic, TypeVar

from mypy_extensions import mypyc_attr

if TYPE_CHECKING:
    from arbiter.core.game import View

ActionT = TypeVar("ActionT")


# A base class and no protocol, so that the compiled referee calls a compiled game directly.
@mypyc_attr(allow_interpreted_subclasses=True)
class Position(ABC, Generic[ActionT]):
    """It appends what happens to the list of events that it was started with."""

    # The winning seat; None before the end, and for a draw.
    winner: int | None = None

    @property
    @abstractmethod
    def to_act(self) -> tuple[int, ...]:
        """The seats that owe the open decision, in rising order; empty once the game is over."""

    @abstractmethod
    def view(self, seat: int) -> "View":
        """A new view for `seat` or a SPECTATOR, sharing nothing mutable with the position."""

    @abstractmethod
    def check(self, seat: int, action: object) -> None:
        """Raises a Refusal unless `action`, which may be any object, is legal for a seat in `to_act`."""

    @abstractmethod
    def play(self, seat: int, action: ActionT) -> None:
        """Plays a checked action. Those of one decision come in seat order, once no seat owes it.

        Another seat may have left, or had its fallback played, since the action was checked.
        """

    @abstractmethod
    def play_fallback(self, seats: list[int]) -> bool:
        """Answers the decision for seats that ran out of time. False, with no change, if they must forfeit.

        The other seats of the decision go on owing it, and their actions come afterwards.
        """

    @abstractmethod
    def leave(self, seats: list[int]) -> None:
        """Takes seats that are still playing out of the game, at the same moment."""
