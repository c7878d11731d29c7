"""`reaper.py LIFELINE COMMAND...` runs a command, and kills all that it started once it exits.

It does the same once the lifeline with that file descriptor closes, so no bot outlives the arbiter. This file
is run as a script with no site packages, and imports little, so that it starts at once.
"""

import contextlib
import os
import signal
import sys
import time

_PR_SET_CHILD_SUBREAPER = 36
_SWEEPS = 500
_SIGNALS = {signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP}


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


def _wait(bot: int) -> int:
    """The bot's exit status as a shell gives it, or 0 if it is to be stopped."""
    while True:
        pid, status = os.waitpid(-1, os.WNOHANG)
        if pid == bot:
            code = os.waitstatus_to_exitcode(status)
            return code if code >= 0 else 128 - code
        if not pid and signal.sigwait(_SIGNALS) != signal.SIGCHLD:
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


def main(lifeline: int, command: list[str]) -> int:
    sys.path.append(__file__.rsplit("/", 3)[0])
    from arbiter.core.lifeline import end_with_parent

    _adopt_orphans()
    # Some systems discard a signal that has no handler, even while it is blocked.
    for number in _SIGNALS:
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)
    os.set_inheritable(lifeline, False)
    try:
        bot = os.posix_spawnp(
            command[0], command, os.environ, setpgroup=0, setsigdef=[signal.SIGPIPE], setsigmask=[]
        )
    except OSError as error:
        print(f"cannot run {command[0]}: {error.strerror}", file=sys.stderr)
        return 127
    try:
        end_with_parent(lifeline)
        return _wait(bot)
    finally:
        _sweep(bot)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), sys.argv[2:]))
