"""News that is not about one match in memory: a player's seats, a quick-match queue, a tournament."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final

from arbiter.runtime.wakeup import Listener
from arbiter.store.database import Topic

ANYWHERE: Final = ""
_POLLS_A_SECOND: Final = 100


class Signals:
    """A signal says "look again", and maybe where. On a shared store one may be lost, so listeners poll."""

    def __init__(self, poll_seconds: float, shared: bool) -> None:
        self.poll_seconds = poll_seconds
        self._shared = shared
        self._listeners: dict[tuple[Topic, str], dict[Listener, set[str] | None]] = {}

    @property
    def quiet_poll_seconds(self) -> float:
        """How often to look when nothing is amiss. On a store of our own, no signal should be lost."""
        return self.poll_seconds if self._shared else 30 * self.poll_seconds

    @property
    def crowd_poll_seconds(self) -> float:
        """The same for each of a crowd of listeners, which together look only so often."""
        return max(self.quiet_poll_seconds, len(self._listeners) / _POLLS_A_SECOND)

    def keys_heard(self, topic: Topic) -> list[str]:
        return [key for its_topic, key in self._listeners if its_topic is topic]

    def send(self, topic: Topic, key: str, where: str = ANYWHERE) -> None:
        for listener, places in self._listeners.get((topic, key), {}).items():
            if places is not None:
                places.add(where)
            listener.wake()

    def is_heard(self, topic: Topic, key: str) -> bool:
        """Whether anyone on this replica listens, as a player's open Play stream does."""
        return (topic, key) in self._listeners

    @contextmanager
    def listening(
        self, topic: Topic, key: str, listener: Listener, places: set[str] | None = None
    ) -> Iterator[None]:
        """Each signal's `where` is added to `places`."""
        listeners = self._listeners.setdefault((topic, key), {})
        listeners[listener] = places
        try:
            yield
        finally:
            del listeners[listener]
            if not listeners:
                del self._listeners[topic, key]
