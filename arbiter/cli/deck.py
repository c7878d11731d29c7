"""`arbiter deck`: tools for building a Clash deck. Their JSON is that of ClashService's responses."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click
from google.protobuf.json_format import MessageToJson
from google.protobuf.message import Message

from arbiter.cards import read_collection, read_deck, read_line_up
from arbiter.cli.options.battles import DECK_FILE, chosen_format, collapse_option, format_options
from arbiter.cli.options.catalog import catalog_option, chosen_catalog
from arbiter.cli.options.text import check_text
from arbiter.cli.options.values import output_option
from arbiter.games.clash.combat.links import links_of
from arbiter.games.clash.combat.odds import (
    DEFAULT_BATTLES,
    DEFAULT_BATTLES_PER_ORDER,
    DEFAULT_SEED,
    Series,
    best_order,
    order_trials,
)
from arbiter.games.clash.combat.row import CollapseTiming
from arbiter.games.clash.decks.collection import unowned
from arbiter.games.clash.decks.deck import faults_of, usage_of
from arbiter.reports.clash.deck_tools import links_text, odds_text, rules_text, verdict_text
from arbiter.reports.clash.faces import print_faces
from arbiter.wire.clash import tools

MAX_BATTLES = 1_000_000
MAX_BATTLES_PER_ORDER = 10_000

_output_option = output_option("json", help="How to print the answer.")
_seed_option = click.option(
    "--seed",
    default=DEFAULT_SEED,
    callback=check_text,
    help="The text that every battle's seed is made from.",
)


def _json(message: Message) -> str:
    return MessageToJson(message, always_print_fields_with_no_presence=True)


@click.group("deck")
def command() -> None:
    """Check a Clash deck, and see its faces, links, odds and best order.

    A deck file is CSV or JSON, with its cards in lane order.
    """


@command.command()
@click.argument("deck", type=DECK_FILE)
@format_options
@click.option("--collection", type=DECK_FILE, help="Also hold the deck to the owned cards in this file.")
@_output_option
@catalog_option
def check(
    deck: Path,
    collection: Path | None,
    output: str,
    catalog_path: Path | None,
    **format_choice: Any,
) -> None:
    """List every rule that a deck breaks.

    The exit status is 1 if the deck is not legal.
    """
    catalog = chosen_catalog(catalog_path)
    caps = chosen_format(**format_choice)
    cards = read_deck(deck, catalog)
    faults, usage = faults_of(cards, catalog, caps), usage_of(cards, catalog)
    if collection:
        faults += unowned(cards, read_collection(collection))
    found = faults, caps, usage
    click.echo(_json(tools.verdict_response(*found)) if output == "json" else verdict_text(*found))
    if faults:
        raise SystemExit(1)


@command.command()
@click.argument("deck", type=DECK_FILE)
@_output_option
@catalog_option
def faces(deck: Path, output: str, catalog_path: Path | None) -> None:
    """Show each card's stats at its level and traits."""
    line_up = read_line_up(deck, chosen_catalog(catalog_path))
    if output == "json":
        click.echo(_json(tools.faces_response(line_up)))
    else:
        print_faces(fighter.face() for fighter in line_up)


@command.command()
@click.argument("deck", type=DECK_FILE)
@_output_option
@catalog_option
def links(deck: Path, output: str, catalog_path: Path | None) -> None:
    """Show the links that a deck starts with."""
    formed = links_of(read_line_up(deck, chosen_catalog(catalog_path)))
    click.echo(_json(tools.links_response(formed)) if output == "json" else links_text(formed))


@command.command()
@_output_option
def rules(output: str) -> None:
    """Show the affinity table and each link's effect."""
    click.echo(_json(tools.rules_response()) if output == "json" else rules_text())


@command.command()
@click.argument("deck", type=DECK_FILE)
@click.argument("opponent", type=DECK_FILE)
@click.option(
    "--battles",
    type=click.IntRange(1, MAX_BATTLES),
    default=DEFAULT_BATTLES,
    help="How many battles to fight.",
)
@_seed_option
@_output_option
@collapse_option
@catalog_option
def odds(
    deck: Path,
    opponent: Path,
    battles: int,
    seed: str,
    output: str,
    collapse: CollapseTiming,
    catalog_path: Path | None,
) -> None:
    """Estimate a deck's odds against another.

    Battle i, from 0, is the one that `arbiter battle --seed SEED/i` shows.
    """
    catalog = chosen_catalog(catalog_path)
    a, b = read_line_up(deck, catalog), read_line_up(opponent, catalog)
    result = Series(a, b, seed, battles, collapse=collapse).fight()
    if output == "json":
        click.echo(_json(tools.odds_response(result)))
    else:
        click.echo(f"The deck scores {odds_text(result)}")


@command.command("best-order")
@click.argument("deck", type=DECK_FILE)
@click.argument("opponent", type=DECK_FILE)
@click.option(
    "--battles-per-order",
    type=click.IntRange(1, MAX_BATTLES_PER_ORDER),
    default=DEFAULT_BATTLES_PER_ORDER,
    help="Battles for each lane order, of which there are up to 120.",
)
@_seed_option
@_output_option
@collapse_option
@catalog_option
def order(
    deck: Path,
    opponent: Path,
    battles_per_order: int,
    seed: str,
    output: str,
    collapse: CollapseTiming,
    catalog_path: Path | None,
) -> None:
    """Find a deck's best lane order against another.

    The odds shown are from 1,000 further battles, since the battles that picked the order would flatter it.
    """
    catalog = chosen_catalog(catalog_path)
    given = Series(read_line_up(deck, catalog), read_line_up(opponent, catalog), seed, collapse=collapse)
    trials = order_trials(given, battles_per_order)
    best = best_order(trials, [trial.fight() for trial in trials])
    best_odds, given_odds = replace(given, a=best).fight(), given.fight()
    if output == "json":
        click.echo(_json(tools.order_response(best, catalog, best_odds, given_odds)))
    else:
        click.echo(f"Best order: {' '.join(fighter.id for fighter in best)}")
        click.echo(f"It scores {odds_text(best_odds)}")
        click.echo(f"The given order scores {odds_text(given_odds)}")
