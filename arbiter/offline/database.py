"""The SQLite file in which a tournament's folder or a ladder keeps its results."""

import fcntl
import json
import os
import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Final

from arbiter.core.refusal import invalid_request

MAX_ROW_BYTES: Final = 64 << 20


@contextmanager
def open_database(file: Path, version: int, schema: str, to_play: bool) -> Iterator[sqlite3.Connection]:
    """To play, it is made if need be, and its folder is locked against other runs. Readers need no lock."""
    with ExitStack() as stack:
        if to_play:
            file.parent.mkdir(parents=True, exist_ok=True)
            lock = os.open(file.parent, os.O_RDONLY)
            stack.callback(os.close, lock)
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise invalid_request(f"another run is using {file.parent}") from None
            # It holds the seed.
            file.touch(0o600)
        try:
            database = stack.enter_context(closing(sqlite3.connect(file, isolation_level=None)))
            database.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_ROW_BYTES)
            (found,) = database.execute("PRAGMA user_version").fetchone()
            if found > version:
                raise invalid_request(
                    f"{file.parent} has format {found}, from a newer arbiter; this one has {version}",
                )
            if to_play:
                # A power cut may then lose the last jobs, which are played again, but damages nothing.
                database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
                if not found:
                    database.executescript(f"BEGIN; {schema} PRAGMA user_version = {version}; COMMIT;")
            yield database
        except (sqlite3.Error, zlib.error, json.JSONDecodeError) as error:
            raise OSError(f"cannot use {file}: {error}") from None
