"""Kinds of value that several commands take."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Final, TypeVar

import click

from arbiter.rpc.listening import Address, check_pem_file

F = TypeVar("F", bound=Callable[..., Any])

FILE: Final = click.Path(exists=True, dir_okay=False, path_type=Path)
DEFAULT_ADDRESS: Final = "127.0.0.1:50051"
DEFAULT_STORE: Final = "sqlite:///arbiter.db"


def output_option(*formats: str, help: str) -> Callable[[F], F]:
    """--format, as the argument `output`. The default is text."""
    choices = click.Choice(["text", *formats], case_sensitive=False)
    return click.option("--format", "output", type=choices, default="text", help=help)


class PemFile(click.Path):
    """A certificate or its key."""

    def __init__(self) -> None:
        super().__init__(exists=True, dir_okay=False, path_type=Path)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path: Any = super().convert(value, param, ctx)
        check_pem_file(path)
        return path


class AddressType(click.ParamType[Address]):
    name = "HOST:PORT"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Address:
        try:
            return Address.parse(str(value))
        except ValueError as error:
            self.fail(str(error), param, ctx)
