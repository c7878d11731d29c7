"""A tournament's TOML file, whose keys are the command's options. An option that is given overrides it."""

import difflib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Final

import click
from click.core import ParameterSource

from arbiter.core.refusal import Refusal
from arbiter.text.files import refuse
from arbiter.text.toml import read_toml

_NOT_IN_A_FILE: Final = ("file", "record", "deal")


def file_keys(command: click.Command) -> dict[str, click.Parameter]:
    parameters = {p.name: p for p in command.params if p.name and p.name not in _NOT_IN_A_FILE}
    parameters["catalog"] = parameters.pop("catalog_path")
    return parameters


@contextmanager
def merged_file(path: Path, context: click.Context) -> Iterator[dict[str, Any]]:
    """Gives every option's value, and as `directory` the place that the bots' paths start from.

    An error about a value from the file gains the file's name and the key.
    """
    values = dict(context.params, directory=Path())
    del values["file"]
    parameters = file_keys(context.command)
    seen: set[str] = set()
    # By option, the keys whose values are used.
    keys: dict[str, str] = {}
    for key, value in read_toml(path).items():
        name = key.lower().replace("-", "_")
        if name not in parameters:
            guesses = difflib.get_close_matches(name, parameters, 1)
            advice = f"did you mean {guesses[0]}?" if guesses else f"the keys are {', '.join(parameters)}"
            raise refuse(path, f"there is no key {key!r:.70}; {advice}")
        if name in seen:
            raise refuse(path, f"{name} is given twice")
        seen.add(name)
        try:
            value = parameters[name].type_cast_value(context, _as_typed(value, parameters[name]))
        except (click.BadParameter, ValueError) as error:
            raise refuse(path, f"{key}: {error}") from None
        target = parameters[name].name or name
        if name == "settings":
            values[name], keys[name] = value + values[name], key
        elif context.get_parameter_source(target) is not ParameterSource.COMMANDLINE:
            values[target], keys[name] = path.parent / value if isinstance(value, Path) else value, key
            if name == "bots":
                values["directory"] = path.parent
    try:
        yield values
    except (click.UsageError, Refusal) as error:
        for option in keys.keys() & getattr(error, "__notes__", ()):
            raise refuse(path, f"{keys[option]}: {error}") from None
        raise


def _as_typed(value: Any, parameter: click.Parameter) -> str | list[str]:
    """The value as it would be typed, so that it meets the same checks: 2.5 is then no whole number."""
    if parameter.name == "settings":
        if not isinstance(value, dict):
            raise ValueError("it must be a table, as in [settings]")
        return [
            f"{key}={_scalar(setting) if isinstance(setting, str) else json.dumps(setting, default=str)}"
            for key, setting in value.items()
        ]
    if parameter.multiple or parameter.nargs > 1:
        if not isinstance(value, list):
            raise ValueError("it must be a list, in [square brackets]")
        return [_scalar(item) for item in value]
    return _scalar(value)


def _scalar(value: Any) -> str:
    if isinstance(value, (list, dict)):
        raise ValueError("a list or table is not expected there")
    if isinstance(value, str) and "\0" in value:
        raise ValueError("it holds a null character")
    return str(value)
