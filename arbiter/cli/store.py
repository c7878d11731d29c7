"""`arbiter store`."""

from pathlib import Path

import click

from arbiter.cli.options.values import DEFAULT_STORE
from arbiter.store import require_psycopg, sqlite_path
from arbiter.store.database.sqlite.backup import back_up


@click.group("store")
def command() -> None:
    """Back up a store, or move it to PostgreSQL."""


@command.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option(
    "--store",
    metavar="URL",
    default=DEFAULT_STORE,
    envvar="ARBITER_STORE",
    show_envvar=True,
    help="The SQLite store to back up.",
)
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
    click.echo(f"Backed up {matches:,} {'match' if matches == 1 else 'matches'} to {file}")


@command.command()
@click.argument("source")
@click.argument("target")
def copy(source: str, target: str) -> None:
    """Copy the store SOURCE (sqlite:///FILE) into the empty database TARGET (postgresql://...).

    Stop the server first. Everything is copied, or nothing. Live matches, tokens, keys and tournaments go on
    when a server starts on TARGET. To keep a password off the command line, set PGPASSWORD.
    """
    path = sqlite_path(source)
    if path is None or sqlite_path(target) is not None:
        raise click.ClickException("the copy goes from sqlite:///FILE to postgresql://USER@HOST/DATABASE")
    require_psycopg()
    from arbiter.store.database.postgres.copy import copy_store

    counts = copy_store(path, target)
    for table, rows in counts.items():
        click.echo(f"{rows:>12,} {table}")
    click.echo(f"Copied {sum(counts.values()):,} rows, and counted them on both sides.")
