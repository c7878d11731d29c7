"""`arbiter store`."""

import asyncio
import sys
from contextlib import AbstractContextManager, closing, redirect_stdout
from pathlib import Path

import click

from arbiter.cli.options.values import DEFAULT_STORE
from arbiter.games import GAMES
from arbiter.runtime.matches.restoring import Finding, find_damage
from arbiter.store import require_psycopg, sqlite_path
from arbiter.store.database import Database
from arbiter.store.database.heads import WRITTEN_OFF
from arbiter.store.database.sqlite.backup import back_up, reading, scratch_copy
from arbiter.store.database.sqlite.database import SqliteDatabase
from arbiter.store.matches import MatchStore
from arbiter.text.terminal import escaped

_store_option = click.option(
    "--store",
    metavar="URL",
    default=DEFAULT_STORE,
    envvar="ARBITER_STORE",
    show_envvar=True,
    help="The store, as `arbiter serve` takes it.",
)


@click.group("store")
def command() -> None:
    """Check a store for damage, back it up, or move it to PostgreSQL."""


@command.command()
@_store_option
@click.option(
    "--abort",
    is_flag=True,
    help="Abort the unfinished ones. While a server has a SQLite store, call AbortMatch instead.",
)
def check(store: str, abort: bool) -> None:
    """Replay every stored match, and name those that are damaged. Its server may keep running.

    It exits with status 1 if any is damaged and has not been aborted for it.
    """
    with redirect_stdout(sys.stderr), _opened(store, to_change=abort) as database:
        findings = _find(database, abort)
    for finding in findings:
        click.echo(_line(finding))
    click.echo(f"Found damage in {_matches(len(findings))}." if findings else "No match is damaged.")
    if any(finding.row.summarized_inputs != WRITTEN_OFF for finding in findings):
        sys.exit(1)


@command.command()
@click.argument("file", type=click.Path(path_type=Path))
@_store_option
def backup(file: Path, store: str) -> None:
    """Copy a SQLite store to FILE, which must not exist. Its server may keep running.

    The backup is a store itself, and holds the secrets of unfinished matches: only its owner can read it.
    """
    path = sqlite_path(store)
    if path is None:
        raise click.ClickException(
            "back up PostgreSQL with its own tool: pg_dump --format=custom --file=FILE URL"
        )
    matches = back_up(path, file)
    with redirect_stdout(sys.stderr), scratch_copy(file) as database:
        findings = _find(database)
    for finding in findings:
        click.echo(_line(finding), err=True)
    damaged = f", {len(findings):,} of them damaged" if findings else ""
    click.echo(f"Backed up {_matches(matches)} to {file}{damaged}")


@command.command()
@click.argument("source")
@click.argument("target")
def copy(source: str, target: str) -> None:
    """Copy the store SOURCE (sqlite:///FILE) into the empty database TARGET (postgresql://...).

    Stop the server first. Damaged matches are named and left out; all the rest is copied, or nothing. Live
    matches, tokens, keys and tournaments go on when a server starts on TARGET. To keep a password off the
    command line, set PGPASSWORD.
    """
    path = sqlite_path(source)
    if path is None or sqlite_path(target) is not None:
        raise click.ClickException("the copy goes from sqlite:///FILE to postgresql://USER@HOST/DATABASE")
    require_psycopg()
    from arbiter.store.database.postgres.copy import copy_store

    findings: list[Finding] = []

    def left_out(database: Database) -> list[int]:
        findings.extend(_find(database))
        return [finding.row.number for finding in findings]

    counts = copy_store(path, target, left_out)
    for table, rows in counts.items():
        click.echo(f"{rows:>12,} {table}")
    click.echo(f"Copied {sum(counts.values()):,} rows, and counted them on both sides.")
    for finding in findings:
        click.echo(f"Not copied: {_line(finding)}", err=True)


def _opened(store: str, to_change: bool) -> AbstractContextManager[Database]:
    if (path := sqlite_path(store)) is None:
        require_psycopg()
        from arbiter.store.database.postgres.database import PostgresDatabase

        return closing(PostgresDatabase(store, migrate=False))
    with reading(path):
        return closing(SqliteDatabase(path)) if to_change else scratch_copy(path)


def _find(database: Database, abort: bool = False) -> list[Finding]:
    async def find() -> list[Finding]:
        store, findings = MatchStore(database), []
        async for row, cause in find_damage(store, GAMES):
            aborted = abort and await store.write_off(row.number)
            findings.append(Finding(row._replace(summarized_inputs=WRITTEN_OFF) if aborted else row, cause))
        return findings

    return asyncio.run(find())


def _line(finding: Finding) -> str:
    row, cause = finding
    if row.summarized_inputs == WRITTEN_OFF:
        return escaped(f"match {row.true_id()} was aborted, since it is damaged")
    return escaped(f"match {row.true_id()} ({'ended' if row.result else 'unfinished'}) is damaged: {cause}")


def _matches(count: int) -> str:
    return f"{count:,} {'match' if count == 1 else 'matches'}"
