"""`arbiter balance`: which Clash cards are too strong."""

import math
import os
from pathlib import Path
from typing import Any

import click

from arbiter.analysis.balance.jobs import MAX_EFFORT, MIN_EFFORT
from arbiter.analysis.balance.study import Study
from arbiter.cli.options.battles import chosen_format, collapse_option, format_options
from arbiter.cli.options.catalog import catalog_option, chosen_catalog
from arbiter.cli.options.text import check_text
from arbiter.cli.options.values import FILE, output_option
from arbiter.cli.tournament.command import tournament_options
from arbiter.cli.tournament.play import cores, stoppable
from arbiter.core.refusal import Refusal
from arbiter.games.clash import ClashSettings, CollapseTiming, Format
from arbiter.offline.balance import run_study
from arbiter.reports.balance.data import as_csv, as_json, data_of
from arbiter.reports.balance.page import as_html
from arbiter.reports.balance.terminal import progress_bar, show
from arbiter.text.files import replace_text


@tournament_options("workers")
@click.command("balance")
@catalog_option
@click.option("--against", type=FILE, metavar="FILE", help="The catalog before a patch, to see what changed.")
@format_options
@collapse_option
@click.option(
    "--effort",
    type=click.FloatRange(MIN_EFFORT, MAX_EFFORT),
    default=1.0,
    help="How much work to do, as a multiple of the usual.",
)
@click.option("--seed", default="balance", callback=check_text, help="The same text gives the same result.")
@output_option("json", "csv", help="How to print the result.")
@click.option(
    "--html",
    "page",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    metavar="FILE",
    help="Also write a page with plots.",
)
def command(
    catalog_path: Path | None,
    against: Path | None,
    collapse: CollapseTiming,
    effort: float,
    seed: str,
    output: str,
    page: Path | None,
    workers: int | None,
    **format_choice: Any,
) -> None:
    """Find which Clash cards are too strong, and which decks are best."""
    if math.isnan(effort):
        raise click.BadParameter("it is not a number", param_hint="--effort")
    if page:
        _check_page(page, [path for path in (catalog_path, against) if path])
    caps = chosen_format(**format_choice)
    settings = _settings(catalog_path, caps, collapse)
    study = Study(settings, _settings(against, caps, collapse) if against else None, seed, effort)
    with stoppable(lambda: "Stopped."), progress_bar(study.jobs) as advance:
        data = data_of(run_study(study, workers or cores(), advance))
    try:
        if page:
            replace_text(page, as_html(data))
    finally:
        # A full disk must not cost the whole result.
        if output == "text":
            show(data)
        else:
            click.echo((as_json if output == "json" else as_csv)(data).encode(), nl=False)


def _settings(path: Path | None, caps: Format, collapse: CollapseTiming) -> ClashSettings:
    catalog = chosen_catalog(path)
    try:
        return ClashSettings(caps, catalog, collapse)
    except Refusal as refusal:
        raise Refusal(refusal.reason, f"{path or 'the built-in catalog'}: {refusal}") from None


def _check_page(page: Path, catalogs: list[Path]) -> None:
    """Before the work, and not after it."""
    if not (page.parent.is_dir() and os.access(page.parent, os.W_OK)):
        raise click.BadParameter(f"{page.parent} is not a folder that you can write to", param_hint="--html")
    if page.exists() and not page.is_file():
        raise click.BadParameter(f"{page} is not an ordinary file", param_hint="--html")
    if page.resolve() in [path.resolve() for path in catalogs]:
        raise click.BadParameter(f"the page would replace the catalog {page}", param_hint="--html")
