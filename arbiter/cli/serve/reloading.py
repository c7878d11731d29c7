"""Reads a running server's files again. Each stands alone, so a bad one holds up no other."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import click
import structlog

from arbiter.cli.options.catalog import house_settings
from arbiter.cli.options.key_file import read_operator_keys
from arbiter.core.refusal import Refusal
from arbiter.rpc.listening import ServerTls
from arbiter.server.api import Api
from arbiter.text.files import refuse

T = TypeVar("T")

log = structlog.get_logger()


@dataclass(frozen=True)
class ServerFiles:
    operator_keys: Path | None
    tls: ServerTls | None
    catalog: Path | None

    async def reload_when(self, asked: asyncio.Event, api: Api) -> None:
        """Requests that come during a reload are answered by one more."""
        while True:
            await asked.wait()
            asked.clear()
            await self._reload(api)

    async def _reload(self, api: Api) -> None:
        kept: list[str] = []
        if self.operator_keys:
            with _or_keep("operator keys", kept):
                api.gate.set_operator_keys(await _read(self.operator_keys, read_operator_keys))
        if self.tls:
            with _or_keep("certificates", kept):
                await asyncio.to_thread(self.tls.load)
        if self.catalog:
            with _or_keep("catalog", kept):
                api.set_house_settings(await _read(self.catalog, house_settings))
        log.info("reloaded", kept_old=kept, catalog_digest=api.catalog_digest)


async def _read(path: Path, read: Callable[[Path], T]) -> T:
    if not path.is_file():
        # A pipe has been read already, and opening it again could wait for good.
        raise refuse(path, "it is missing, or is not a regular file")
    return await asyncio.to_thread(read, path)


@contextmanager
def _or_keep(what: str, kept: list[str]) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        kept.append(what)
        explained = isinstance(error, (Refusal, OSError, click.ClickException))
        log.error("reload failed", what=what, cause=str(error) if explained else type(error).__name__)
