"""`arbiter collection`."""

from pathlib import Path

import click

from arbiter.cards import collection_csv, read_collection
from arbiter.cli.options.battles import DECK_FILE
from arbiter.cli.options.connection import ConnectionOptions, connection_options
from arbiter.cli.options.text import check_text


@click.group("collection")
def command() -> None:
    """Set and read the Clash cards that a player owns."""


@command.command("set")
@click.argument("player_id", callback=check_text)
@click.argument("file", type=DECK_FILE)
@connection_options
def set_collection(player_id: str, file: Path, connection: ConnectionOptions) -> None:
    """Replace a player's collection with the cards in FILE.

    FILE is CSV or JSON, like a deck file. Each card has the highest level and ranks that it may field.
    """
    cards = read_collection(file).values()
    connection.run(lambda client: client.set_collection(player_id, cards))
    click.echo(f"Set the collection of player {player_id}. Cards in it: {len(cards):,}.")


@command.command()
@click.argument("player_id", callback=check_text)
@connection_options
def clear(player_id: str, connection: ConnectionOptions) -> None:
    """Take every card from a player."""
    connection.run(lambda client: client.set_collection(player_id, []))
    click.echo(f"Player {player_id} owns no cards.")


@command.command()
@click.argument("player_id", default="", callback=check_text)
@connection_options
def show(player_id: str, connection: ConnectionOptions) -> None:
    """Print a player's collection as CSV. With a player's key, leave PLAYER_ID out."""
    click.echo(collection_csv(connection.run(lambda client: client.get_collection(player_id))), nl=False)
