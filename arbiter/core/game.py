"""What the arbiter needs of a game and of a bot.

These are protocols because an interpreted class cannot subclass a compiled one.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Final, Protocol, Self, TypeAlias, TypeVar, runtime_checkable

from arbiter.core.errors import ArbiterError
from arbiter.core.position import Position
from arbiter.core.randomness import Rng

RULESET: Final = 1
SPECTATOR: Final = -1


class Event(Protocol):
    """Something that happened. Events are immutable, and may be shared between matches."""

    def seen_by(self, seat: int) -> "Event":
        """The form that `seat`, or a SPECTATOR, may know: itself, if it holds no secret."""

    def lines(self) -> list[str]:
        """Its lines in the canonical log, secrets included."""


class PublicEvent:
    """A base for events that hold no secret. The referee passes one to a bot without asking for its form."""

    __slots__ = ()

    def seen_by(self, seat: int) -> Self:
        return self


class View(Protocol):
    """What one seat may know. Each game adds its own fields; the arbiter sets these three for a bot.

    Views and events must survive `pickle`, compiled too: that is how a tournament's Python bots get them.
    """

    history: Sequence[Event]
    rng: Rng
    # How long the seat may take over this decision, its reserve included; None with no clock.
    time_left_ms: int | None


SettingsT = TypeVar("SettingsT")
ActionT = TypeVar("ActionT")
ViewT_contra = TypeVar("ViewT_contra", contravariant=True)
ActionT_co = TypeVar("ActionT_co", covariant=True)


class Game(Protocol[SettingsT, ActionT]):
    """A game's rules. The plain forms of its settings and actions are stored, so they never change."""

    @property
    def name(self) -> str: ...

    @property
    def seat_counts(self) -> range: ...

    def start(
        self, settings: SettingsT, seats: int, seed: bytes, events: list[Event]
    ) -> Position[ActionT]: ...

    def load_settings(self, plain: Mapping[str, Any]) -> SettingsT:
        """Checks plain settings. A missing key takes its default; any fault is a Refusal."""

    def dump_settings(self, settings: SettingsT) -> dict[str, Any]:
        """Every setting, as JSON data with no floats."""

    def action_from(self, answer: object) -> ActionT:
        """The action that a bot's answer equals, such as the move for a NumPy integer; or a Refusal."""

    def load_action(self, text: str) -> ActionT:
        """The inverse of `dump_action`. Any other text is a Refusal."""

    def dump_action(self, action: ActionT) -> str:
        """A checked action as one line of ASCII."""


@runtime_checkable
class Collectible(Protocol):
    """A game whose players own some of its cards."""

    def check_owned(self, action: Any, collection: str) -> None:
        """Refuses a legal action that is beyond a collection. That is the game's own text, or empty."""


class Bot(Protocol[ViewT_contra, ActionT_co]):
    """A player. The arbiter makes a new one for each seat of each match."""

    def act(self, view: ViewT_contra, /) -> ActionT_co: ...


AnyGame: TypeAlias = Game[Any, Any]
AnyBot: TypeAlias = Bot[Any, Any]


@dataclass(frozen=True)
class HouseBot:
    """A bot that the arbiter plays itself. It keeps no state, so a restart does not change its moves."""

    make: Callable[[], AnyBot]
    # A bot that may think for over a millisecond is kept out of the server's process.
    slow: bool = False
    # Keeping a history is a fifth of a quick bot's match, so one that never reads it may be spared.
    reads_history: bool = True


def make_house_bot(bots: Mapping[str, HouseBot], name: str) -> AnyBot:
    if name not in bots:
        message = f"the house bots are {', '.join(bots)}, not {name!r}"
        raise ArbiterError("INVALID_ARGUMENT", "UNKNOWN_HOUSE_BOT", message)
    return bots[name].make()
