"""What the stores need of a database."""

from collections.abc import Callable, Sequence
from enum import StrEnum
from typing import Any, Final, Protocol, TypeAlias, TypeVar

from arbiter.store.database.heads import Head, Loss
from arbiter.store.database.input_text import TimedInput

T = TypeVar("T")
Row: TypeAlias = tuple[Any, ...]
# The four parts of the Head that an input was checked against, and the input's line.
InputRow: TypeAlias = tuple[str, int, int, int, str]
# A parameter that stands for `Sql.now_ms()`, and saves the round trip that asking for it may take.
NOW: Final = object()
# Pages hold the rows before a number, newest first. Every row is before this one.
FIRST_PAGE: Final = 10**18


class StoreError(OSError):
    """The database failed. If a write was under way, nobody knows whether it was committed."""


class StoreOutdated(StoreError):
    """A newer release has migrated the store, which takes no more writes from this one."""


class Topic(StrEnum):
    """What one replica tells the others. It is only a hint: they also poll."""

    ERASURE = "erasure"
    MATCH = "match"
    PLAYER = "player"
    PRESENCE = "presence"
    QUEUE = "queue"
    RESULTS = "results"
    ROLL_CALL = "roll-call"
    TOURNAMENT = "tournament"


class Sql(Protocol):
    """One transaction. Statements mark parameters with `?`, and keep to what SQLite and PostgreSQL share."""

    @property
    def packs_inputs(self) -> bool:
        """Whether there is a journal, and a row of `inputs` may carry `earlier` ones."""

    def run(self, statement: str, *params: object) -> list[Row]: ...

    def run_with(self, columns: str, rows: Sequence[Row], statement: str, *params: object) -> list[Row]:
        """Runs `statement` with `rows`, which hold only integers and text, as a table `given (columns)`.

        With no rows it does nothing.
        """

    def send(self, statement: str, *params: object) -> None:
        """As `run`, but it may wait to travel with the next statement, or the commit."""

    def send_with(self, columns: str, rows: Sequence[Row], statement: str, *params: object) -> None: ...

    def last(self) -> "Sql":
        """Promises that the next statement to be run is the last, so the commit may travel with it."""

    def defer(self, work: Callable[["Sql"], None]) -> None:
        """Lets `work`, which may only send, wait until just before the commit, to keep its locks brief."""

    def append_inputs(self, rows: list[InputRow], ended: Sequence[Head] = ()) -> set[str]:
        """Stores at most one input for each match, with their tally, and notifies. Once a transaction.

        Returns the ids of the matches whose input was left out, since the store's head is not the row's.
        The matches in `ended` will have no more inputs, so theirs may be packed.
        """

    def inputs_after(self, heads: Sequence[Head], most: int) -> dict[Head, list[TimedInput] | Loss]:
        """For each head, up to `most` inputs that follow it, if there are any; or what the store has lost.

        DAMAGED comes first if a row fails its checksum.
        It is the transaction's last statement, and may see later commits than the others did.
        """

    def head_is_stored(self) -> str:
        """An SQL test of a row with HEAD_COLUMNS: whether the store holds that head, and perhaps more."""

    def next_match_number(self) -> str:
        """An SQL expression that gives each row a number that no match has had."""

    def lines_of(self, expression: str) -> str:
        """An SQL aggregate that joins `expression` with newlines, in no set order."""

    def server_start(self) -> str:
        """An SQL expression for text that changes when the database's server restarts or is replaced."""

    def now_ms(self) -> int:
        """When the transaction began, in the database's time, which every replica shares."""

    def notify(self, topic: Topic, keys: Sequence[str]) -> None:
        """Tells the other replicas, if the transaction commits."""


class Database(Protocol):
    """`work` runs on another thread, so it must touch nothing that the event loop may change.

    It may be run again after a rollback. On a shared database, writes overlap and each statement sees what
    others have committed, so a write that depends on a row must lock it. A read sees one snapshot.
    """

    @property
    def shared(self) -> bool:
        """Whether other processes may write too, so that anything cached may be behind."""

    async def write(self, work: Callable[[Sql], T]) -> T:
        """Runs `work` in a transaction and returns once that is durable. Raises StoreError."""

    async def read(self, work: Callable[[Sql], T]) -> T:
        """Runs `work` on committed state. Raises StoreError."""

    async def drop_old_pages(self) -> bool:
        """Rids the database's files of what has been deleted or overwritten. False: ask again later."""

    def listen(self, hear: Callable[[Topic, list[str]], None]) -> None:
        """Has other replicas' notifications passed to `hear`, on the running event loop."""

    def close(self) -> None: ...
