"""`arbiter cards`: the Clash catalog, to read or to export."""

from functools import partial
from pathlib import Path

import click

from arbiter.cards import catalog_csv, catalog_json
from arbiter.cli.options.catalog import catalog_option, chosen_catalog
from arbiter.cli.options.connection import ConnectionOptions, connection_options
from arbiter.cli.options.text import check_text
from arbiter.cli.options.values import output_option
from arbiter.games.clash.combat.fighter import Fighter
from arbiter.games.clash.decks.catalog import Catalog
from arbiter.reports.clash.faces import print_faces
from arbiter.wire.clash.cards import read_catalog
from arbiter_client import Client


@click.command("cards")
@output_option("csv", "json", help="A table to read, or a file for --catalog.")
@catalog_option
@click.option(
    "--match",
    "match_id",
    metavar="ID",
    callback=check_text,
    help="Fetch this match's cards from the server at --address.",
)
@connection_options
def command(
    output: str, catalog_path: Path | None, match_id: str | None, connection: ConnectionOptions
) -> None:
    """List or export the Clash catalog.

    To start a catalog of your own: arbiter cards --format csv > cards.csv
    """
    catalog = connection.run(partial(_fetch, match_id)) if match_id else chosen_catalog(catalog_path)
    if output == "text":
        print_faces(Fighter(card).face() for card in catalog)
    else:
        export = catalog_csv if output == "csv" else catalog_json
        click.echo(export(catalog).encode(), nl=False)


async def _fetch(match_id: str, client: Client) -> Catalog:
    return read_catalog([card async for card in client.list_all("ListCatalog", match_id=match_id)])
