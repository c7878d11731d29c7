"""A user's bot as a process: started under a reaper, its output drained, and stopped for good."""

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Final

from arbiter.match.inputs import Leave, LeaveCause
from arbiter.tournament.results import Cause

# A bot has this long to start, or one decision's time if that is longer.
START_SECONDS: Final = 10.0
MAX_OUTPUT_BYTES: Final = 16 << 20
TAIL_BYTES: Final = 4096
_MAX_NOTE_CHARS: Final = 200
_STOP_SECONDS: Final = 5.0
_REAPER: Final = Path(__file__).with_name("reaper.py")

_running: set["Child"] = set()


class Misconduct(Exception):
    """A bot did something that loses it the match."""

    def __init__(self, cause: Cause, detail: str) -> None:
        super().__init__(cause, detail)
        self.cause = cause
        self.detail = detail

    @classmethod
    def timeout(cls, seconds: float) -> "Misconduct":
        return cls(Cause.TIMEOUT, f"it gave no answer within {seconds:g} s")

    def leave(self, seat: int) -> Leave:
        """The forfeit as the match's record has it, with the last line of a traceback."""
        cause = LeaveCause(self.cause) if self.cause.value in list(LeaveCause) else LeaveCause.BOT_FAULT
        return Leave(seat, cause, self.detail.strip().rpartition("\n")[2][:_MAX_NOTE_CHARS])


class Child:
    def __init__(
        self, command: Sequence[str], directory: str, env: Mapping[str, str], pass_fds: Sequence[int] = ()
    ) -> None:
        # A key or address that the user has set for some other server is not the bot's to have.
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("ARBITER_")}
        self._warden = subprocess.Popen(
            [sys.executable, "-I", "-S", _REAPER, *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            # A Dask worker may not have the directory.
            cwd=directory if Path(directory).is_dir() else None,
            env=inherited | dict(env),
            pass_fds=pass_fds,
            start_new_session=True,
        )
        assert self._warden.stdout
        # Call `drain` whenever this is readable.
        self.output_fd = self._warden.stdout.fileno()
        os.set_blocking(self.output_fd, False)
        self._tail = b""
        self._printed = 0
        _running.add(self)

    def begin_match(self) -> None:
        self._printed = 0

    def take_output(self) -> str:
        """The end of what it has printed since the last call."""
        tail, self._tail = self._tail, b""
        return tail.decode(errors="replace")

    def drain(self) -> None:
        """Reads what it has printed. Raises Misconduct if that is too much, or if it has exited."""
        with contextlib.suppress(BlockingIOError):
            while chunk := os.read(self.output_fd, 1 << 16):
                self._tail = (self._tail + chunk[-TAIL_BYTES:])[-TAIL_BYTES:]
                self._printed += len(chunk)
                if self._printed > MAX_OUTPUT_BYTES:
                    raise Misconduct(
                        Cause.FLOOD, f"it printed over {MAX_OUTPUT_BYTES >> 20} MiB in one match"
                    )
            # The reaper holds the pipe too, so its end means that the bot and its children are gone.
            raise Misconduct(Cause.EXIT, f"its process ended with {_describe(self._warden.wait())}")

    def kill(self) -> None:
        """Returns once the bot and its children are gone. Any thread may call it."""
        assert self._warden.stdin
        self._warden.stdin.close()
        try:
            self._warden.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._warden.kill()
        _running.discard(self)

    def close(self) -> None:
        assert self._warden.stdout
        self.kill()
        self._warden.stdout.close()


def kill_children() -> None:
    for child in list(_running):
        child.kill()


def _describe(status: int) -> str:
    with contextlib.suppress(ValueError):
        return f"status {status} ({signal.Signals(status - 128).name})"
    return f"status {status}"
