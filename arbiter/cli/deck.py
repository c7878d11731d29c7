"""`arbiter deck`: tools for building a Clash deck. Their JSON is that of ClashService's responses."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
from google.protobuf.json_format import MessageToJson
from google.protobuf.message import Message

from arbiter.cards import read_deck, read_line_up
from arbiter.cli.options.battles import DECK_FILE, collapse_option
from arbiter.cli.options.catalog import catalog_option, chosen_catalog
from arbiter.cli.options.text import check_text
from arbiter.games.clash.combat.effects import AFFINITY_BONUSES, LINK_EFFECTS
from arbiter.games.clash.combat.links import effect_of, links_of
from arbiter.games.clash.combat.odds import (
    DEFAULT_BATTLES,
    DEFAULT_BATTLES_PER_ORDER,
    DEFAULT_SEED,
    Odds,
    Series,
    best_order,
    order_trials,
)
from arbiter.games.clash.combat.row import CollapseTiming
from arbiter.games.clash.decks.cards import Affinity
from arbiter.games.clash.decks.deck import faults_of, usage_of
from arbiter.games.clash.decks.formats import FORMATS, Format, load_format
from arbiter.reports.clash.faces import print_faces
from arbiter.wire.clash import tools

MAX_BATTLES = 1_000_000
MAX_BATTLES_PER_ORDER = 10_000

_CAP_NAMES = ("cards at stage 3", "total tier", "total level", "total trait ranks")
_output_option = click.option(
    "--format", "output", type=click.Choice(["text", "json"]), default="text", help="How to print the answer."
)
_seed_option = click.option(
    "--seed",
    default=DEFAULT_SEED,
    callback=check_text,
    help="The text that every battle's seed is made from.",
)


def _cap_options(function: Callable[..., None]) -> Callable[..., None]:
    for cap, name in reversed(list(zip(Format._fields, _CAP_NAMES, strict=True))):
        flag = "--" + cap.replace("_", "-")
        function = click.option(flag, type=int, help=f"Override the format's cap on {name}.")(function)
    return function


def _print_json(message: Message) -> None:
    click.echo(MessageToJson(message, always_print_fields_with_no_presence=True))


def _describe(odds: Odds) -> str:
    low, high = odds.interval
    return (
        f"{odds.score:.1%} (95% interval {low:.1%} to {high:.1%}): "
        f"{odds.wins:,} won, {odds.draws:,} drawn, {odds.losses:,} lost"
    )


@click.group("deck")
def command() -> None:
    """Check a Clash deck, and see its faces, links, odds and best order.

    A deck file is CSV or JSON, with its cards in lane order.
    """


@command.command()
@click.argument("deck", type=DECK_FILE)
@click.option(
    "--match-format",
    type=click.Choice(list(FORMATS)),
    default="standard",
    help="The format whose caps apply.",
)
@_cap_options
@_output_option
@catalog_option
def check(deck: Path, match_format: str, output: str, catalog_path: Path | None, **own_caps: Any) -> None:
    """List every rule that a deck breaks.

    The exit status is 1 if the deck is not legal.
    """
    catalog = chosen_catalog(catalog_path)
    caps = load_format({"name": match_format} | {cap: n for cap, n in own_caps.items() if n is not None})
    cards = read_deck(deck, catalog)
    faults, usage = faults_of(cards, catalog, caps), usage_of(cards, catalog)
    if output == "json":
        _print_json(tools.verdict_response(faults, caps, usage))
    else:
        click.echo("The deck is not legal." if faults else "The deck is legal.")
        for fault in faults:
            click.echo(f"  {fault.message}")
        used = [f"{name} {n} of {cap}" for name, n, cap in zip(_CAP_NAMES, usage, caps, strict=True)]
        click.echo(f"It uses: {', '.join(used)}.")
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
        _print_json(tools.faces_response(line_up))
    else:
        print_faces(fighter.face() for fighter in line_up)


@command.command()
@click.argument("deck", type=DECK_FILE)
@_output_option
@catalog_option
def links(deck: Path, output: str, catalog_path: Path | None) -> None:
    """Show the links that a deck starts with."""
    formed = links_of(read_line_up(deck, chosen_catalog(catalog_path)))
    if output == "json":
        _print_json(tools.links_response(formed))
        return
    for link in formed:
        click.echo(f"{link.affinity} tier {link.tier} ({', '.join(link.card_ids)}): {effect_of(link)}")
    if not formed:
        click.echo("No neighbors are linked.")


@command.command()
@_output_option
def rules(output: str) -> None:
    """Show the affinity table and each link's effect."""
    if output == "json":
        _print_json(tools.rules_response())
        return
    click.echo("What the row's affinity adds to a hit on the column's:")
    click.echo(" " * 6 + "".join(f"{defender:>8}" for defender in Affinity))
    for attacker in Affinity:
        bonuses = [AFFINITY_BONUSES[attacker, defender] for defender in Affinity]
        click.echo(f"{attacker:<6}" + "".join(f"{bonus:+8}" if bonus else f"{0:8}" for bonus in bonuses))
    click.echo()
    for link in LINK_EFFECTS:
        cards = " or ".join(map(str, range(link.min_cards, link.max_cards + 1)))
        click.echo(f"{link.affinity} tier {link.tier} ({cards} cards): {link.effect}")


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
        _print_json(tools.odds_response(result))
    else:
        click.echo(f"The deck scores {_describe(result)}")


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
        _print_json(tools.order_response(best, catalog, best_odds, given_odds))
    else:
        click.echo(f"Best order: {' '.join(fighter.id for fighter in best)}")
        click.echo(f"It scores {_describe(best_odds)}")
        click.echo(f"The given order scores {_describe(given_odds)}")
