"""Kinds of value that several commands take."""

from pathlib import Path
from typing import Any, Final

import click

from arbiter.rpc.listening import Address, check_pem_file

FILE: Final = click.Path(exists=True, dir_okay=False, path_type=Path)
DEFAULT_ADDRESS: Final = "127.0.0.1:50051"
DEFAULT_STORE: Final = "sqlite:///arbiter.db"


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
