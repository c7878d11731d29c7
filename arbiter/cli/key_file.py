"""The file of operator keys: one key a line, with blank lines and # comments."""

import json
import re
from pathlib import Path
from typing import Final

import click

from arbiter.runtime.credentials import Credential

MIN_KEY_CHARS: Final = 24
MAX_FILE_BYTES: Final = 64 * 1024
_is_key: Final = re.compile(rf"[A-Za-z0-9._~+/=-]{{{MIN_KEY_CHARS},256}}").fullmatch


def read_operator_keys(path: Path) -> tuple[str, ...]:
    with path.open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise click.ClickException(f"{path} has over {MAX_FILE_BYTES} bytes, so it is no file of keys")
    keys = []
    for number, line in enumerate(data.decode(json.detect_encoding(data), "replace").splitlines(), 1):
        if key := line.partition("#")[0].strip():
            if not _is_key(key) or Credential.parse(key):
                raise click.ClickException(
                    f"{path}, line {number}: an operator key has {MIN_KEY_CHARS} to 256 letters, digits or"
                    " ._~+/=- and is no player key; make one with `arbiter keys new-operator`"
                )
            keys.append(key)
    if not keys:
        raise click.ClickException(f"{path} holds no key; add one with `arbiter keys new-operator`")
    return tuple(keys)
