"""What the wire needs of each game."""

from typing import Any, Protocol

from arbiter.core.game import AnyGame, Event, View
from arbiter.v1 import match_pb2


class Codec(Protocol):
    """A `write_` method fills a message in place. A `read_` method raises a Refusal for a bad message."""

    @property
    def game(self) -> AnyGame: ...

    @property
    def field(self) -> str:
        """The game's field in the oneofs of settings, views and events."""

    def write_settings(self, settings: Any, out: Any, whole: bool) -> None:
        """Fills the game's settings message. Bulky parts are left out unless `whole`, as for a record."""

    def read_settings(self, message: Any, house: Any | None) -> Any:
        """Settings that a caller asks for, on top of the server's own; or a record's, with `house` None.

        They are hashable, so that matches with equal settings can share them.
        """

    def write_view(self, view: Any, out: match_pb2.MatchView) -> None: ...

    def read_view(self, message: match_pb2.MatchView) -> View: ...

    def write_event(self, event: Any, out: match_pb2.Event) -> None:
        """Writes an event that has been through `seen_by`."""

    def read_event(self, message: match_pb2.Event) -> Event | None:
        """None for a kind of event that this version does not know."""

    def write_action(self, action: Any, out: match_pb2.Action) -> None: ...

    def read_action(self, message: match_pb2.Action) -> Any: ...
