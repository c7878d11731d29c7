"""The process in which one Python bot runs. It is sent views, so no hidden card is ever in its memory."""

import os
import pickle
from contextlib import suppress

from arbiter.entrants.python.pipe import Responder


def main() -> None:
    with os.fdopen(os.dup(0), "rb") as requests, os.fdopen(os.dup(1), "wb", buffering=0) as replies:
        # The bot reads nothing, and what it prints goes to its log.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        responder, unpickler = Responder(), pickle.Unpickler(requests)
        with suppress(EOFError):
            while True:
                replies.write(responder.reply_to(unpickler.load()))


if __name__ == "__main__":
    main()
