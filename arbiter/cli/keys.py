"""`arbiter keys`."""

import secrets
from pathlib import Path
from typing import Final

import click
from google.protobuf.timestamp_pb2 import Timestamp

from arbiter.cli.options.connection import ConnectionOptions, connection_options
from arbiter.cli.options.durations import DurationType
from arbiter.cli.options.key_file import add_operator_key
from arbiter.cli.options.text import check_text
from arbiter.v1.player_service_pb2 import Player
from arbiter_client import Client

_PAGE_SIZE: Final = 200


@click.group("keys")
def command() -> None:
    """Create operator keys, and manage players, their keys, and the key that signs records."""


@command.command("public")
@connection_options
def public(connection: ConnectionOptions) -> None:
    """Print the server's public key, for `arbiter verify`."""
    click.echo(connection.run(lambda client: client.get_public_key()))


@command.command("new-signing")
@connection_options
def new_signing(connection: ConnectionOptions) -> None:
    """Replace the key that signs records, after a leak, and print the new public key.

    Every replica uses it at once, for old matches too. Fetch again any record that was fetched before.
    """
    click.echo(connection.run(lambda client: client.call("ReplaceSigningKey")).public_key)


@command.command("new-operator")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--name", default="", help="Keys with the same name count as one caller, so you can rotate them."
)
def new_operator(file: Path, name: str) -> None:
    """Add a new operator key to FILE. If FILE is new, only you can read it.

    The key is not printed. Give FILE to `arbiter serve --operator-keys`, which reads it when it starts
    and on SIGHUP, and to the other commands as --key-file.
    """
    add_operator_key(file, name, f"operator-{secrets.token_hex(24)}")
    click.echo(f"Added an operator key as the last line of {file}. A running server reads it on SIGHUP.")


@command.command("issue")
@click.argument("name", callback=check_text)
@click.option(
    "--external-id", metavar="ID", default="", callback=check_text, help="Its id in your sign-in system."
)
@connection_options
def issue(name: str, external_id: str, connection: ConnectionOptions) -> None:
    """Create a player called NAME, and print its key.

    The key is shown only once, on standard output. The player's id goes to standard error.
    """
    issued = connection.run(lambda client: client.create_player(name, external_id=external_id))
    click.echo(f"Issued a key to {issued.player.name!r}, player {issued.player.id}.", err=True)
    click.echo(issued.key)


@command.command("add")
@click.argument("player_id", callback=check_text)
@click.option("--lifetime", type=DurationType(1), help="How long the key works. By default, forever.")
@connection_options
def add(player_id: str, lifetime: float | None, connection: ConnectionOptions) -> None:
    """Give a player one more key, and print it.

    The key is shown only once, on standard output. Its id goes to standard error.
    """
    issued = connection.run(lambda client: client.issue_key(player_id, lifetime_seconds=round(lifetime or 0)))
    click.echo(f"Issued key {issued.key_id} to player {player_id}.", err=True)
    click.echo(issued.key)


@command.command("show")
@click.argument("player_id", default="", callback=check_text)
@click.option(
    "--external-id", metavar="ID", default="", callback=check_text, help="Find the player by this id."
)
@connection_options
def show_player(player_id: str, external_id: str, connection: ConnectionOptions) -> None:
    """Print a player, its external id, and the id and times of each of its live keys."""
    if bool(player_id) == bool(external_id):
        raise click.UsageError("give either PLAYER_ID or --external-id")

    async def show(client: Client) -> None:
        player = await client.get_player(player_id, external_id=external_id)
        click.echo(_line(player))
        if player.external_id:
            click.echo(f"external id {player.external_id}")
        for key in await client.list_keys(player.id):
            ends = _time(key.expire_time) if key.HasField("expire_time") else "never"
            click.echo(f"key {key.id}  issued {_time(key.create_time)}  ends {ends}")

    connection.run(show)


@command.command("list")
@connection_options
def list_players(connection: ConnectionOptions) -> None:
    """Print each player's id, state, creation time and name, newest first. Guests are left out."""

    async def show(client: Client) -> None:
        player = None
        async for player in client.list_all("ListPlayers", page_size=_PAGE_SIZE):
            click.echo(_line(player))
        if player is None:
            click.echo("There are no players. `arbiter keys issue NAME` creates one.", err=True)

    connection.run(show)


@command.command("rename")
@click.argument("player_id", callback=check_text)
@click.argument("name", callback=check_text)
@connection_options
def rename(player_id: str, name: str, connection: ConnectionOptions) -> None:
    """Change the name that a player's new seats take."""
    click.echo(_line(connection.run(lambda client: client.rename_player(player_id, name))))


@command.command("revoke")
@click.argument("player_id", callback=check_text)
@click.option(
    "--key-id", metavar="ID", callback=check_text, help="Revoke only this key, and end its streams."
)
@connection_options
def revoke(player_id: str, key_id: str | None, connection: ConnectionOptions) -> None:
    """Ban a player permanently: revoke its keys and seat tokens, and end its streams."""
    if key_id is None:
        click.echo(_line(connection.run(lambda client: client.revoke_player(player_id))))
    else:
        connection.run(lambda client: client.revoke_key(player_id, key_id))
        click.echo(f"Revoked key {key_id}.")


@command.command("delete")
@click.argument("player_id", callback=check_text)
@connection_options
def delete(player_id: str, connection: ConnectionOptions) -> None:
    """Permanently erase a player.

    Its unfinished seats forfeit. Its results and records stay, without the name.
    """
    connection.run(lambda client: client.delete_player(player_id))
    click.echo(f"Deleted player {player_id}.")


def _time(time: Timestamp) -> str:
    return f"{time.ToDatetime():%Y-%m-%dT%H:%M:%SZ}"


def _line(player: Player) -> str:
    created = _time(player.create_time)
    return f"{player.id}  {'revoked' if player.revoked else 'active':<7}  {created}  {player.name}".rstrip()
