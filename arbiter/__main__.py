import atexit
import gc
import os
import signal
import sys


def main() -> None:
    if sys.argv[1:2] == ["serve"] and hasattr(signal, "SIGHUP"):
        # It would kill a server that is still importing. No file has been read yet, so none needs reloading.
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
    if sys.argv[1:2] == ["replay"] and "PYTHONHASHSEED" not in os.environ and os.name == "posix":
        # A bot must list its sets in the order that it did in a tournament. Python fixes that as it starts.
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | {"PYTHONHASHSEED": "0"})
    # What a command imports lives to the end, and collecting it would add a third to a short run.
    gc.set_threshold(50_000)
    # These two run a user's bot, whose files only the last collection may flush.
    if sys.argv[1:2] not in (["bot"], ["replay"]):
        atexit.register(gc.freeze)
    # Only now, since every worker process imports the command's script, and needs none of this.
    from arbiter.cli import main as run

    run()


if __name__ == "__main__":
    main()
