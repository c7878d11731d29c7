"""`arbiter check`: a ladder of one entry, which leaves nothing behind."""

import os
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic
from typing import Any, Final

import click

from arbiter.bots import HOUSE_BOTS
from arbiter.cli.ladder import ladder_options, play, read_terms
from arbiter.cli.tournament.play import stoppable
from arbiter.core.refusal import Refusal
from arbiter.entrants.references import read_entry
from arbiter.offline.ladder.entries import copied
from arbiter.offline.ladder.ladder import Ladder, LadderTerms
from arbiter.offline.ladder.result import conclude
from arbiter.offline.ladder.state import open_state
from arbiter.reports.ladder.terminal import check_lines
from arbiter.text.terminal import escaped

_MAX_SECONDS: Final = 30


class _Enough(Exception):
    pass


@ladder_options
@click.command("check")
@click.argument("entry")
def command(entry: str, **options: Any) -> None:
    """Run one entry as a ladder would, and say what is wrong with it.

    ENTRY is a file, a folder or a zip, or a bot as a tournament takes one. The exit status is 1 if it cannot
    play, or if it forfeits any match. No match begins after the first 30 seconds.
    """
    terms = _with_what_works(read_terms(**options))
    entrant = read_entry(entry, HOUSE_BOTS[terms.setup.game.name])
    with (
        stoppable(lambda: "Stopped."),
        TemporaryDirectory(prefix="arbiter-check-") as temporary,
        open_state(Path(temporary), terms.setup.text, terms.anchor) as state,
        copied([entrant], Path(), state) as entries,
    ):
        ladder, deadline = Ladder(state, terms, entries), monotonic() + _MAX_SECONDS

        def stop_in_time() -> None:
            if ladder.played and monotonic() > deadline:
                raise _Enough

        with suppress(_Enough):
            play(ladder, workers=1, tick=stop_in_time)
        report = conclude(ladder, ladder.schedule())
    for line in check_lines(report, entrant.name, terms.decision_ms):
        click.echo(line)
    if not terms.sandbox:
        click.echo(
            "Not checked, for want of a sandbox: whether it keeps to the caps on memory and processes, and "
            "whether it needs the network, writes outside /tmp, or reads files that are not its own."
        )
    if not os.path.lexists(entry):
        click.echo(
            "A ladder takes a .py file, or a folder or a zip with a bot.py or an executable named run."
        )
    sys.exit(bool(report.data["broken"] or report.data["faults"]))


def _with_what_works(terms: LadderTerms) -> LadderTerms:
    """An author need not have a sandbox, unless they ask for one."""
    try:
        if terms.sandbox:
            terms.sandbox.check()
    except Refusal as refusal:
        if (
            click.get_current_context().get_parameter_source("sandbox")
            is click.core.ParameterSource.COMMANDLINE
        ):
            raise
        cause = refusal.message.partition(": ")[2]
        click.echo(
            escaped(f"Notice: the sandbox cannot start, so the bot runs without it: {cause}"), err=True
        )
        return replace(terms, sandbox=None)
    return terms
