"""Runs a command, and kills all that it started once it exits or this process's standard input closes.

The kernel closes that pipe however its other end dies, so no bot outlives a `kill -9` of the arbiter.
This file is run as a script, and imports nothing of ours so that it starts at once.
"""

import contextlib
import os
import select
import signal
import sys
import time

_PR_SET_CHILD_SUBREAPER = 36
_SWEEPS = 500


def _adopt_orphans() -> None:
    """On Linux, a descendant that leaves the process group still ends up as our child."""
    if sys.platform == "linux":
        with contextlib.suppress(ImportError):
            import ctypes

            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def _children() -> list[int]:
    found = []
    for name in os.listdir("/proc") if sys.platform == "linux" else ():  # noqa: PTH208
        with contextlib.suppress(OSError, ValueError, IndexError), open(f"/proc/{name}/stat", "rb") as stat:  # noqa: PTH123
            if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                found.append(int(name))
    return found


def _wait(bot: int, woken: int) -> int:
    """The bot's exit status as a shell gives it, or 0 if it is to be stopped."""
    while True:
        pid, status = os.waitpid(-1, os.WNOHANG)
        if pid == bot:
            code = os.waitstatus_to_exitcode(status)
            return code if code >= 0 else 128 - code
        if not pid and (0 in select.select([0, woken], [], [])[0] or os.read(woken, 1)[0] != signal.SIGCHLD):
            return 0


def _sweep(bot: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(bot, signal.SIGKILL)
    with contextlib.suppress(ChildProcessError):
        for _ in range(_SWEEPS):
            time.sleep(0.005)
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
            for child in _children():
                with contextlib.suppress(OSError):
                    os.kill(child, signal.SIGKILL)


def main(command: list[str]) -> int:
    _adopt_orphans()
    woken, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    try:
        bot = os.posix_spawnp(
            command[0],
            command,
            os.environ,
            file_actions=[(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0)],
            setpgroup=0,
            setsigdef=[signal.SIGPIPE],
        )
    except OSError as error:
        print(f"cannot run {command[0]}: {error.strerror}", file=sys.stderr)
        return 127
    try:
        return _wait(bot, woken)
    finally:
        _sweep(bot)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
