"""What a worker needs of an entrant, and what the kinds that have a process share."""

from collections.abc import Mapping, Sequence
from typing import Final, Protocol

from arbiter.bots.loop import SeatedBot
from arbiter.entrants.own_time import START_SECONDS
from arbiter.entrants.process import BotProcess
from arbiter.entrants.program import Program
from arbiter.entrants.stopwatch import Stopwatch
from arbiter.match.referee import Referee

TAIL_BYTES: Final = 4096


class LiveEntrant(Protocol):
    """For a user's bot, `start`, `sit` and the seated bot's `act` may all raise Misconduct."""

    def start(self) -> None:
        """Loads the bot, unless it is loaded."""

    def sit(self, referee: Referee, seat: int, watch: Stopwatch) -> SeatedBot | None:
        """The bot for one match, which adds its thinking time to `watch`. None if a server prompts it."""

    def take_output(self) -> str:
        """The end of what it has printed since the last call."""

    def stop(self) -> None: ...


class ProcessEntrant:
    """An entrant that runs in a process of its own."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.decision_seconds = program.decision_ms / 1000
        self.start_seconds = max(START_SECONDS, self.decision_seconds)
        self.process: BotProcess | None = None
        self._tail = b""

    def launch(self, command: Sequence[str], env: Mapping[str, str], piped: bool = True) -> BotProcess:
        sandbox = self.program.sandbox
        if sandbox and not self.program.entrant.folder:
            raise RuntimeError("a sandboxed bot needs a folder of its own")
        self.process = BotProcess(command, self.program.home, env, self._keep_tail, piped, sandbox)
        return self.process

    def take_output(self) -> str:
        tail, self._tail = self._tail, b""
        return tail.decode(errors="replace")

    def stop(self) -> None:
        if self.process:
            self.process.close()
            self.process = None

    def _keep_tail(self, printed: bytes) -> None:
        self._tail = (self._tail + printed[-TAIL_BYTES:])[-TAIL_BYTES:]
