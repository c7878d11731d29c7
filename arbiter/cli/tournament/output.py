"""A result in the form that --format asks for. Each form's libraries are imported only if it is used."""

import sys
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from arbiter.tournament.report.outcome import Outcome


def render(outcome: "Outcome", form: str) -> str:
    from arbiter.tournament.report.outcome import as_csv, as_json

    if form == "html":
        from arbiter.reports.tournament.page import as_html

        return as_html(outcome)
    return as_json(outcome) if form == "json" else as_csv(outcome)


def print_outcome(outcome: "Outcome", form: str) -> None:
    if form == "text":
        from arbiter.reports.tournament.terminal import show

        show(outcome, sys.stdout)
        return
    click.echo(render(outcome, form).encode(), nl=False)
    if outcome.result["faults"]:
        from arbiter.reports.tournament.terminal import fault_lines

        click.echo("\n".join(fault_lines(outcome)), err=True)
