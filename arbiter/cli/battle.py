"""`arbiter battle`: one Clash battle between two deck files."""

import secrets
from pathlib import Path

import click

from arbiter.cards import read_line_up
from arbiter.cli.options.battles import DECK_FILE, collapse_option
from arbiter.cli.options.catalog import catalog_option, chosen_catalog
from arbiter.cli.options.text import check_text
from arbiter.cli.options.values import output_option
from arbiter.core.game import Event
from arbiter.core.log import digest_of, log_of
from arbiter.core.randomness import seed_from_text
from arbiter.games.clash.combat.battle import Battle
from arbiter.games.clash.combat.row import CollapseTiming
from arbiter.reports.clash.battle import battle_text


@click.command("battle")
@click.argument("deck_a", type=DECK_FILE)
@click.argument("deck_b", type=DECK_FILE)
@click.option(
    "--seed", callback=check_text, help="The same seed gives the same battle.  [default: a new one]"
)
@output_option("log", help="A battle to read, or only the canonical log.")
@collapse_option
@catalog_option
def command(
    deck_a: Path,
    deck_b: Path,
    seed: str | None,
    output: str,
    collapse: CollapseTiming,
    catalog_path: Path | None,
) -> None:
    """Fight one Clash battle between two deck files.

    Each is CSV or JSON with one to five cards in lane order: ids from the catalog, or cards of your own
    with all their stats. No format's caps apply.
    """
    catalog = chosen_catalog(catalog_path)
    battle = Battle(read_line_up(deck_a, catalog), read_line_up(deck_b, catalog), collapse)
    if seed is None:
        seed = secrets.token_hex(8)
        click.echo(f"Seed: {seed}", err=True)
    events: list[Event] = []
    battle.fight(seed_from_text(seed), events)
    log = log_of(events)
    if output == "log":
        # As bytes, so that its SHA-256 is the digest on every system.
        click.echo("\n".join(log).encode())
    else:
        click.echo(f"{battle_text(events)}\nDigest: {digest_of(log)}")
