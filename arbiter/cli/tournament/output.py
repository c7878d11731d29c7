"""A report in the form that --format asks for. Each form's libraries are imported only if it is used."""

import sys
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from arbiter.reports.tournament.named import NamedReport


def print_report(report: "NamedReport", form: str) -> None:
    if form == "text":
        from arbiter.reports.tournament.terminal import show

        show(report, sys.stdout)
        return
    click.echo(_render(report, form).encode(), nl=False)
    if report.data["faults"]:
        from arbiter.reports.tournament.terminal import fault_lines

        click.echo("\n".join(fault_lines(report)), err=True)


def _render(report: "NamedReport", form: str) -> str:
    from arbiter.reports.tournament.named import as_csv, as_json

    if form == "html":
        from arbiter.reports.tournament.page import as_html

        return as_html(report)
    return as_json(report) if form == "json" else as_csv(report)
