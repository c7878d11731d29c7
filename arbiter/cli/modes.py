"""`arbiter modes`."""

from pathlib import Path
from typing import Final

import click
from google.protobuf import json_format

from arbiter.cards import read_catalog
from arbiter.cli.options.connection import ConnectionOptions, connection_options
from arbiter.cli.options.text import check_text
from arbiter.cli.options.values import FILE
from arbiter.text.documents import read_json
from arbiter.text.files import read_text, refuse
from arbiter.text.terminal import escaped
from arbiter.text.toml import read_toml
from arbiter.v1.mode_service_pb2 import Mode
from arbiter.wire import alike
from arbiter.wire.codecs import codec_of

MAX_FILE_BYTES: Final = 1 << 20


@click.group("modes")
def command() -> None:
    """List, set and delete a server's modes."""


@command.command("set")
@click.argument("file", type=FILE)
@click.option("--catalog", type=FILE, help="The mode's own Clash cards, as CSV or JSON.")
@connection_options
def set_mode(file: Path, catalog: Path | None, connection: ConnectionOptions) -> None:
    """Create the mode in FILE, or replace all of its terms.

    FILE is TOML, or JSON if its name ends in .json. Its keys are the fields of a Mode.
    """
    mode = _read_mode(file)
    if catalog:
        if mode.WhichOneof("game") not in (None, "clash"):
            raise refuse(file, "only a mode of Clash takes --catalog")
        mode.clash.ClearField("catalog")
        alike.write_each(read_catalog(catalog), mode.clash.catalog)
    click.echo(f"Set {_line(connection.run(lambda client: client.set_mode(mode)))}")


@command.command("list")
@connection_options
def list_modes(connection: ConnectionOptions) -> None:
    """Print a line for each mode."""
    for mode in connection.run(lambda client: client.list_modes()):
        click.echo(_line(mode))


@command.command()
@click.argument("name", callback=check_text)
@connection_options
def show(name: str, connection: ConnectionOptions) -> None:
    """Print a mode as JSON, which `set` takes back."""
    click.echo(json_format.MessageToJson(connection.run(lambda client: client.get_mode(name))))


@command.command()
@click.argument("name", callback=check_text)
@connection_options
def delete(name: str, connection: ConnectionOptions) -> None:
    """Delete a mode, or give a built-in one its first terms back. Its matches and ratings stay."""
    connection.run(lambda client: client.get_mode(name))
    connection.run(lambda client: client.delete_mode(name))
    click.echo(escaped(f"Deleted the terms of {name}."))


def _read_mode(file: Path) -> Mode:
    try:
        is_json = file.suffix.lower() == ".json"
        plain = read_json(read_text(file, MAX_FILE_BYTES).encode()) if is_json else read_toml(file)
        if not isinstance(plain, dict):
            raise ValueError("it must hold one mode, as an object")
        return json_format.ParseDict(plain, Mode())
    except (ValueError, TypeError, json_format.ParseError) as error:
        raise refuse(file, " ".join(str(error).split())) from None


def _line(mode: Mode) -> str:
    terms = {
        f"{mode.seat_count} seats": True,
        f"{mode.clock.decision_ms / 1000:g} s a decision": mode.HasField("clock"),
        "its own cards": mode.catalog_digest,
        "owned cards only": mode.owned_cards_only,
        f"rated in {mode.rating_pool or 'the main pool'}" if mode.rated else "unrated": True,
    }
    return escaped(f"{mode.name}: {codec_of(mode).game.name}, {', '.join(filter(terms.get, terms))}")
