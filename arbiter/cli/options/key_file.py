"""Files of keys or tokens: one a line, with blank lines and # comments."""

import re
from pathlib import Path
from typing import Final

import click

from arbiter.core.credentials import Credential
from arbiter.text.files import read_text

MIN_KEY_CHARS: Final = 24
MAX_FILE_BYTES: Final = 64 * 1024
MAX_SECRETS_BYTES: Final = 4 << 20
_is_key: Final = re.compile(rf"[A-Za-z0-9._~+/=-]{{{MIN_KEY_CHARS},256}}").fullmatch


def read_secrets(path: Path) -> list[str]:
    if secrets := _read_lines(path, MAX_SECRETS_BYTES):
        return list(secrets.values())
    raise click.ClickException(f"{path} holds no key or token")


def read_operator_keys(path: Path) -> tuple[str, ...]:
    keys = _read_lines(path, MAX_FILE_BYTES)
    for number, key in keys.items():
        if not _is_key(key) or Credential.parse(key):
            raise click.ClickException(
                f"{path}, line {number}: an operator key has {MIN_KEY_CHARS} to 256 letters, digits or"
                " ._~+/=- and is no player key; make one with `arbiter keys new-operator`"
            )
    if not keys:
        raise click.ClickException(f"{path} holds no key; add one with `arbiter keys new-operator`")
    return tuple(keys.values())


def _read_lines(path: Path, most_bytes: int) -> dict[int, str]:
    """By line number."""
    lines = enumerate(read_text(path, most_bytes, secret=True).splitlines(), 1)
    return {number: text for number, line in lines if (text := line.partition("#")[0].strip())}
