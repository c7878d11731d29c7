"""What the wire needs of each game."""

from typing import Any, Protocol

from arbiter.core.game import AnyGame, Event, View
from arbiter.v1 import match_pb2


class Codec(Protocol):
    """`write_` fills a message in place, `pack_` gives its bytes, and `read_` refuses a bad one."""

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

    def pack_view(self, view: Any) -> bytes:
        """A MatchView with only the game's field set."""

    def read_view(self, message: match_pb2.MatchView) -> View: ...

    def pack_event(self, event: Any) -> bytes:
        """An Event with only the game's field set, for an event in the form that its viewer may know."""

    def read_event(self, message: match_pb2.Event) -> Event | None:
        """None for a kind of event that this version does not know."""

    def write_action(self, action: Any, out: match_pb2.Action) -> None: ...

    def read_action(self, message: match_pb2.Action) -> Any: ...
