"""Files of keys or tokens: one a line, as `KEY` or `NAME: KEY`, with blank lines and # comments."""

import os
import re
import unicodedata
from pathlib import Path
from typing import Final

import click

from arbiter.core.credentials import Credential
from arbiter.text.files import read_text

MIN_KEY_CHARS: Final = 24
MAX_NAME_CHARS: Final = 64
MAX_FILE_BYTES: Final = 64 * 1024
MAX_SECRETS_BYTES: Final = 4 << 20
_is_key: Final = re.compile(rf"[A-Za-z0-9._~+/=-]{{{MIN_KEY_CHARS},256}}").fullmatch


def read_secrets(path: Path) -> list[str]:
    if secrets := _lines_of(read_text(path, MAX_SECRETS_BYTES, secret=True)):
        return [secret for _, secret in secrets.values()]
    raise click.ClickException(f"{path} holds no key or token")


def read_operator_keys(path: Path) -> dict[str, str]:
    """Each key, and its name or else empty text."""
    if names := _operator_keys_in(read_text(path, MAX_FILE_BYTES, secret=True), path):
        return names
    raise click.ClickException(f"{path} holds no key; add one with `arbiter keys new-operator`")


def add_operator_key(path: Path, name: str, key: str) -> None:
    """Adds a last line, and saves the file as UTF-8. A new file is private, and an old one keeps its mode."""
    _check_name(name, "--name")
    if path.exists() and not path.is_file():
        raise click.ClickException(f"{path} is not a regular file")
    old = read_text(path, MAX_FILE_BYTES, secret=True) if path.exists() else ""
    # A slip of the hand must not write into some other file.
    _operator_keys_in(old, path)
    if old and not old.endswith("\n"):
        old += "\n"
    data = (old + (f"{name}: {key}\n" if name else f"{key}\n")).encode()
    if len(data) > MAX_FILE_BYTES:
        raise click.ClickException(f"{path} would have over {MAX_FILE_BYTES} bytes; nothing was added")
    # In place, since a container may have this very file mounted, and never emptied first.
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
        file.write(data)
        file.truncate()


def _operator_keys_in(text: str, path: Path) -> dict[str, str]:
    names: dict[str, str] = {}
    for number, (name, key) in _lines_of(text).items():
        place = f"{path}, line {number}"
        if not _is_key(key) or Credential.parse(key):
            raise click.ClickException(
                f"{place}: an operator key has {MIN_KEY_CHARS} to 256 letters, digits or"
                " ._~+/=- and is no player key; make one with `arbiter keys new-operator`"
            )
        _check_name(name, place)
        if names.setdefault(key, name) != name:
            raise click.ClickException(f"{place}: an earlier line has the same key under another name")
    return names


def _check_name(name: str, place: str) -> None:
    if len(name) > MAX_NAME_CHARS or not name.isprintable() or {":", "#"} & set(name):
        raise click.ClickException(
            f"{place}: a key's name has at most {MAX_NAME_CHARS} printable characters, and no : or #"
        )


def _lines_of(text: str) -> dict[int, tuple[str, str]]:
    """The name and the secret on each line that has either, by line number."""
    found = {}
    for number, line in enumerate(text.splitlines(), 1):
        if content := line.partition("#")[0].strip():
            name, _, secret = content.rpartition(":")
            found[number] = unicodedata.normalize("NFC", name.strip()), secret.strip()
    return found
