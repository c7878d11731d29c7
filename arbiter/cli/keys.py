"""`arbiter keys`."""

import os
import secrets
from pathlib import Path
from typing import Any, Final

import click

from arbiter.cli.options.connection import Connection, connection_options
from arbiter.cli.options.key_file import MAX_FILE_BYTES, read_operator_keys
from arbiter.cli.options.text import check_text
from arbiter_client import Client

_PAGE_SIZE: Final = 200


@click.group("keys")
def command() -> None:
    """Make operator keys, and issue, list and revoke player keys."""


@command.command("new-operator")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def new_operator(file: Path) -> None:
    """Add a new operator key to FILE, which only you can read.

    The key is not printed. Give FILE to `arbiter serve --operator-keys`, which reads it when it starts,
    and to the other commands as --key-file.
    """
    line = f"operator-{secrets.token_hex(24)}\n".encode()
    if file.exists() and not file.is_file():
        raise click.ClickException(f"{file} is not a regular file")
    with open(file, "a+b", opener=lambda path, flags: os.open(path, flags, 0o600)) as keys:
        keys.seek(0)
        old = keys.read(MAX_FILE_BYTES + 1)
        if len(old) + len(line) >= MAX_FILE_BYTES:
            raise click.ClickException(f"{file} would have over {MAX_FILE_BYTES} bytes; nothing was added")
        if b"\0" in old:
            raise click.ClickException(f"{file} is not UTF-8 text; nothing was added")
        if any(each.partition(b"#")[0].strip() for each in old.removeprefix(b"\xef\xbb\xbf").splitlines()):
            # A slip of the hand must not write into some other file.
            read_operator_keys(file)
        os.fchmod(keys.fileno(), 0o600)
        keys.write(line if not old or old.endswith(b"\n") else b"\n" + line)
    click.echo(f"Added an operator key as the last line of {file}. A server reads the file when it starts.")


@command.command("issue")
@click.argument("name", callback=check_text)
@connection_options
def issue(name: str, connection: Connection) -> None:
    """Create a player called NAME, and print its key.

    The key is shown this once, alone on standard output. The player's id goes to standard error.
    """
    issued = connection.run(lambda client: client.call("CreatePlayer", name=name))
    click.echo(f"Issued a key to {issued.player.name!r}, player {issued.player.id}.", err=True)
    click.echo(issued.key)


@command.command("list")
@connection_options
def list_players(connection: Connection) -> None:
    """Print each player's id, state, creation time and name, newest first. Guests are left out."""

    async def show(client: Client) -> None:
        page = await client.call("ListPlayers", page_size=_PAGE_SIZE)
        if not page.players:
            click.echo("There are no players. `arbiter keys issue NAME` creates one.", err=True)
        while True:
            for player in page.players:
                click.echo(_line(player))
            if not page.next_page_token:
                return
            page = await client.call("ListPlayers", page_size=_PAGE_SIZE, page_token=page.next_page_token)

    connection.run(show)


@command.command("revoke")
@click.argument("player_id", callback=check_text)
@connection_options
def revoke(player_id: str, connection: Connection) -> None:
    """End a player's key, its streams and its seats' tokens, for good."""
    revoked = connection.run(lambda client: client.call("RevokePlayer", player_id=player_id))
    click.echo(_line(revoked.player))


def _line(player: Any) -> str:
    created = f"{player.create_time.ToDatetime():%Y-%m-%dT%H:%M:%SZ}"
    return f"{player.id}  {'revoked' if player.revoked else 'active':<7}  {created}  {player.name}".rstrip()
