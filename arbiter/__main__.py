import signal
import sys


def main() -> None:
    if sys.argv[1:2] == ["serve"] and hasattr(signal, "SIGHUP"):
        # It would kill a server that is still importing. No file has been read yet, so none needs reloading.
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
    # Only now, since every worker process imports the command's script, and needs none of this.
    from arbiter.cli import main as run

    run()


if __name__ == "__main__":
    main()
