"""`arbiter cards`: the Clash catalog, to read or to export."""

from pathlib import Path

import click

from arbiter.cards import catalog_csv, catalog_json
from arbiter.cli.display.faces import print_faces
from arbiter.cli.options.catalog import catalog_option, chosen_catalog
from arbiter.games.clash.fighter import Fighter


@click.command("cards")
@click.option(
    "--format",
    "output",
    type=click.Choice(["text", "csv", "json"]),
    default="text",
    help="The cards' faces, or their definitions as a file that --catalog reads.",
)
@catalog_option
def command(output: str, catalog_path: Path | None) -> None:
    """List or export the Clash catalog.

    To start on cards of your own: arbiter cards --format csv > cards.csv
    """
    catalog = chosen_catalog(catalog_path)
    if output == "text":
        print_faces(Fighter(card).face() for card in catalog)
    else:
        export = catalog_csv if output == "csv" else catalog_json
        click.echo(export(catalog).encode(), nl=False)
