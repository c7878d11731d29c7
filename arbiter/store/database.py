"""What the stores need of a database."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import Any, Protocol, TypeAlias, TypeVar

T = TypeVar("T")
Row: TypeAlias = tuple[Any, ...]
# A match's number, the input's index in that match, and its line.
InputRow: TypeAlias = tuple[int, int, str]


class StoreError(OSError):
    """The database failed. If a write was under way, nobody knows whether it was committed."""


class Topic(StrEnum):
    """What one replica tells the others. It is only a hint: they also poll."""

    MATCH = "match"
    PLAYER = "player"
    POOL = "pool"
    TOURNAMENT = "tournament"


class Sql(Protocol):
    """One transaction. Statements mark parameters with `?`, and keep to what SQLite and PostgreSQL share."""

    def run(self, statement: str, *params: object) -> list[Row]: ...

    def run_with(self, columns: str, rows: Sequence[Row], statement: str, *params: object) -> list[Row]:
        """Runs `statement` with `rows`, which hold only integers and text, as a table `given (columns)`."""

    def append_inputs(self, rows: Sequence[InputRow], at_ms: int) -> set[int]:
        """Inserts at most one input for each match, and notifies. Returns those whose index was taken."""

    def lines_of(self, expression: str) -> str:
        """An SQL aggregate that joins `expression` with newlines, in no set order."""

    def now_ms(self) -> int:
        """The database's time, which every replica shares."""

    def notify(self, topic: Topic, keys: Sequence[str]) -> None:
        """Tells the other replicas, if the transaction commits."""


class Database(Protocol):
    """`work` runs on another thread, so it must touch nothing that the event loop may change."""

    @property
    def shared(self) -> bool:
        """Whether other processes may write too, so that anything cached may be behind."""

    async def write(self, work: Callable[[Sql], T]) -> T:
        """Runs `work` in a transaction and returns once that is durable. Raises StoreError."""

    async def read(self, work: Callable[[Sql], T]) -> T:
        """Runs `work` on committed state. Raises StoreError."""

    def listen(self, hear: Callable[[Topic, list[str]], None]) -> None:
        """Has other replicas' notifications passed to `hear`, on the running event loop."""

    def close(self) -> None: ...
