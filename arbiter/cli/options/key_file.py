"""Files of keys or tokens: one a line, as `KEY` or `NAME: KEY`, with blank lines and # comments."""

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
    if secrets := _read_lines(path, MAX_SECRETS_BYTES):
        return [secret for _, secret in secrets.values()]
    raise click.ClickException(f"{path} holds no key or token")


def read_operator_keys(path: Path) -> dict[str, str]:
    """Each key, and its name or else empty text."""
    names: dict[str, str] = {}
    for number, (name, key) in _read_lines(path, MAX_FILE_BYTES).items():
        place = f"{path}, line {number}"
        if not _is_key(key) or Credential.parse(key):
            raise click.ClickException(
                f"{place}: an operator key has {MIN_KEY_CHARS} to 256 letters, digits or"
                " ._~+/=- and is no player key; make one with `arbiter keys new-operator`"
            )
        check_key_name(name, place)
        if names.setdefault(key, name) != name:
            raise click.ClickException(f"{place}: an earlier line has the same key under another name")
    if not names:
        raise click.ClickException(f"{path} holds no key; add one with `arbiter keys new-operator`")
    return names


def check_key_name(name: str, place: str) -> None:
    if len(name) > MAX_NAME_CHARS or not name.isprintable() or {":", "#"} & set(name):
        raise click.ClickException(
            f"{place}: a key's name has at most {MAX_NAME_CHARS} printable characters, and no : or #"
        )


def _read_lines(path: Path, most_bytes: int) -> dict[int, tuple[str, str]]:
    """The name and the secret on each line that has either, by line number."""
    found = {}
    for number, line in enumerate(read_text(path, most_bytes, secret=True).splitlines(), 1):
        if text := line.partition("#")[0].strip():
            name, _, secret = text.rpartition(":")
            found[number] = unicodedata.normalize("NFC", name.strip()), secret.strip()
    return found
