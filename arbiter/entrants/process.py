"""A user's bot as a process: started under a reaper, asked over its pipes, paused, and stopped for good."""

import contextlib
import fcntl
import os
import select
import signal
import subprocess
import sys
import termios
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from time import monotonic
from typing import Final

from arbiter.entrants import reaper
from arbiter.entrants.diagnosis import MAX_SEARCHED, diagnose
from arbiter.entrants.misconduct import Misconduct
from arbiter.entrants.own_time import OwnClock
from arbiter.entrants.sandbox.bubblewrap import Sandbox
from arbiter.entrants.sandbox.init import PAUSE, RESUME
from arbiter.tournament.results import Cause

MAX_OUTPUT_BYTES: Final = 16 << 20
MAX_LINE_BYTES: Final = 64 << 10
_CHUNK_BYTES: Final = 64 << 10
_STOP_SECONDS: Final = 5.0
# Long enough for a quick bot to answer.
_SPIN_SECONDS: Final = 100e-6
# Pausing the others would cost more than a quick decision. So it is done once a reply has taken the first of
# these, or at once if the last reply took the second.
_UNWATCHED_SECONDS: Final = 0.01
_SLOW_SECONDS: Final = 0.002

_running: set["BotProcess"] = set()
_spins = False


def spin_for_replies() -> None:
    """From now on this process stays awake briefly for each reply, since waking costs more than a quick one.

    It is only for a process whose bots have other cores to run on.
    """
    global _spins
    _spins = True


class BotProcess:
    """If it is `piped`, requests go to its standard input, and it answers each with a line on its output.

    Whatever else it prints is passed to `log`.
    """

    def __init__(
        self,
        command: Sequence[str],
        directory: str,
        env: Mapping[str, str],
        log: Callable[[bytes], object],
        piped: bool = True,
        sandbox: Sandbox | None = None,
    ) -> None:
        self._passed_caps = sandbox.passed_caps() if sandbox else {}
        # For how long other programs held up its last reply.
        self.delay = 0.0
        its_orders, self._orders = os.pipe()
        if sandbox:
            # Nothing outside the sandbox starts in the bot's folder, where it might load a file of the bot's.
            command, directory = sandbox.wrap(command, env, directory, its_orders), "/"
        # A key or address that the user has set for some other server is not the bot's to have.
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("ARBITER_")}
        its_lifeline, lifeline = os.pipe()
        # Our copy of its input stays open, to tell how much it has yet to read.
        self._its_input, self._requests = os.pipe()
        self._replies, its_replies = os.pipe()
        # Call `drain` whenever this is readable.
        self.output_fd, its_output = os.pipe()
        self._lifeline = os.fdopen(lifeline, "wb")
        try:
            self._reaper = subprocess.Popen(
                [sys.executable, "-I", "-S", reaper.__file__, str(its_lifeline), *command],
                stdin=self._its_input if piped else subprocess.DEVNULL,
                stdout=its_replies if piped else its_output,
                stderr=its_output,
                # A Dask worker may not have the directory.
                cwd=directory if Path(directory).is_dir() else None,
                env=inherited | dict(env),
                pass_fds=[its_lifeline, its_orders] if sandbox else [its_lifeline],
                start_new_session=True,
            )
        finally:
            for end in (its_lifeline, its_orders, its_replies, its_output):
                os.close(end)
        os.set_blocking(self._requests, False)
        os.set_blocking(self.output_fd, False)
        self._poll = select.poll()
        self._poll.register(self._replies, select.POLLIN)
        self._poll.register(self.output_fd, select.POLLIN)
        self._log = log
        self._printed = 0
        self._unsent = b""
        self._request_bytes = 0
        self._last_words = b""
        self._was_slow = False
        self._is_paused = False
        # The thread that asks it, if it is sandboxed. No other knows whose turn it is.
        self._paused_by = threading.get_ident() if sandbox else None
        _running.add(self)

    def begin_match(self) -> None:
        self._printed, self._last_words = 0, b""

    def send(self, request: bytes) -> None:
        """Never blocks. What does not fit in the pipe is sent while the reply is awaited."""
        self._request_bytes = len(request)
        self._write(self._unsent + request)
        if self._is_paused:
            self._set_paused(False)

    def pause(self) -> None:
        """Until its next request, if it is in a sandbox and this thread's to ask."""
        if not self._is_paused and self._paused_by == threading.get_ident():
            self._set_paused(True)

    def has_read_request(self) -> bool:
        """Whether it has read any of the last request."""
        in_pipe = int.from_bytes(fcntl.ioctl(self._its_input, termios.FIONREAD, bytes(4)), sys.byteorder)
        return in_pipe + len(self._unsent) < self._request_bytes

    def wait_until_read(self, seconds: float) -> bool:
        """Waits until it has read the request, or has replied. False if the time runs out first."""
        pause_bots(self)
        clock = self.clock(seconds, monotonic(), starting=True)
        while not (self.has_read_request() or self.has_reply(0.001)):
            if not clock.next_wait():
                return self.has_read_request()
        return True

    def clock(self, seconds: float, began: float, starting: bool) -> OwnClock:
        return OwnClock(self._reaper.pid, seconds, began, starting)

    def has_reply(self, seconds: float) -> bool:
        """Waits up to that long for anything to happen. Raises Misconduct as `drain` does."""
        if self._unsent:
            self._write(self._unsent)
            seconds = min(seconds, 0.001)
        replied = printed = False
        for fd, happened in self._poll.poll(seconds * 1000):
            if fd == self.output_fd:
                printed = True
            elif happened & select.POLLIN:
                replied = True
            else:
                self._poll.unregister(fd)
        # A reply still counts if the bot has exited since.
        if printed and not self._read_output() and not replied:
            raise self._exit()
        return replied

    def receive(self, seconds: float, starting: bool = False) -> bytes:
        """What it replies within that much of its own time, up to a read that holds the end of a line.

        Anything less is Misconduct.
        """
        reply, began = b"", monotonic()
        clock: OwnClock | None = None
        while True:
            waited = monotonic() - began
            if waited < _UNWATCHED_SECONDS and not self._was_slow:
                wait = 0.0 if _spins and waited < _SPIN_SECONDS else _UNWATCHED_SECONDS - waited
            else:
                if clock is None:
                    pause_bots(self)
                    clock = self.clock(seconds, began, starting)
                wait = clock.next_wait()
            # It looks once more when the time is up, so that our own delay is not held against the bot.
            if self.has_reply(wait):
                chunk = os.read(self._replies, _CHUNK_BYTES)
                reply += chunk
                if len(reply) > MAX_LINE_BYTES:
                    raise Misconduct.seen(Cause.FLOOD, f"its answer is over {MAX_LINE_BYTES >> 10} KiB long")
                if b"\n" in chunk:
                    self._was_slow = monotonic() - began > _SLOW_SECONDS
                    self.delay = clock.delay if clock else 0.0
                    return reply
                if not chunk:
                    self._poll.unregister(self._replies)
            if clock and not wait:
                raise Misconduct.timeout(seconds)

    def drain(self) -> None:
        """Reads what it has printed. Raises Misconduct if that is too much, or if it has exited."""
        if not self._read_output():
            raise self._exit()

    def kill(self) -> None:
        """Returns once the bot and its children are gone. Any thread may call it."""
        self._lifeline.close()
        try:
            self._reaper.wait(_STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._reaper.kill()
        _running.discard(self)

    def close(self) -> None:
        self.kill()
        for end in (self._orders, self._its_input, self._requests, self._replies, self.output_fd):
            os.close(end)

    def _set_paused(self, paused: bool) -> None:
        self._is_paused = paused
        # If it has ended, its next reply says so.
        with contextlib.suppress(BrokenPipeError):
            os.write(self._orders, PAUSE if paused else RESUME)

    def _write(self, data: bytes) -> None:
        try:
            self._unsent = data[os.write(self._requests, data) :]
        except BlockingIOError:
            self._unsent = data

    def _read_output(self) -> bool:
        """False at its end. The reaper holds the pipe too, so the bot and its children are then gone."""
        try:
            while chunk := os.read(self.output_fd, _CHUNK_BYTES):
                self._log(chunk)
                self._last_words = (self._last_words + chunk)[-MAX_SEARCHED:]
                self._printed += len(chunk)
                if self._printed > MAX_OUTPUT_BYTES:
                    raise Misconduct.seen(
                        Cause.FLOOD, f"it printed over {MAX_OUTPUT_BYTES >> 20} MiB in one match"
                    )
        except BlockingIOError:
            return True
        return False

    def _exit(self) -> Misconduct:
        status = self._reaper.wait()
        detail = f"its process ended with status {status}"
        with contextlib.suppress(ValueError):
            detail += f" ({signal.Signals(status - 128).name})"
        if status in self._passed_caps:
            return Misconduct.seen(Cause.EXIT, self._passed_caps[status])
        if cause := diagnose(self._last_words.decode(errors="replace")):
            return Misconduct(Cause.EXIT, f"{detail}. {cause}", cause)
        return Misconduct.seen(Cause.EXIT, detail)


def pause_bots(but: BotProcess | None = None) -> None:
    """Call it before anything slow, so that no sandboxed bot computes out of turn."""
    for process in list(_running):
        if process is not but:
            process.pause()


def kill_bot_processes() -> None:
    for process in list(_running):
        process.kill()
