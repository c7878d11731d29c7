"""The command line of a bot that is a program."""

import os
import re
import shlex
import shutil
from pathlib import Path
from typing import Final

from arbiter.core.refusal import invalid_request

STDIO_PREFIX: Final = "stdio:"


def read_command(text: str, directory: Path) -> str:
    """The line for `shlex.split`, once it is known to name a program that can be run from `directory`."""
    line = text.strip()
    # `./engine 2` may be one file's name. Unlike Path.is_file, this takes a name that is too long for one.
    if re.search(r"""[\s'"\\]""", line) and os.path.isfile(directory / line):  # noqa: PTH113
        line = shlex.quote(line if "/" in line else f"./{line}")
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise invalid_request(f"cannot read the command {line!r}: {error}") from None
    if not words:
        raise invalid_request("a bot's command is empty; give one such as 'stdio:node bot.js' or stdio:./bot")
    if not shutil.which(str(directory.absolute() / words[0]) if "/" in words[0] else words[0]):
        is_here = "/" not in words[0] and os.path.isfile(directory / words[0])  # noqa: PTH113
        advice = f"; for the file in this folder, write ./{words[0]}" if is_here else ""
        raise invalid_request(
            f"cannot run the bot {line!r}: {words[0]} is missing or is not executable{advice}"
        )
    return line
