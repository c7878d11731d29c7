"""`arbiter ratings`."""

import click

from arbiter.cli.options.connection import ConnectionOptions, connection_options
from arbiter.cli.options.text import check_text
from arbiter.wire.codecs import CODECS
from arbiter_client import Client

_game_argument = click.argument("game", type=click.Choice(list(CODECS)))
_pool_option = click.option(
    "--pool", metavar="NAME", default="", callback=check_text, help="By default, the game's main pool."
)


@click.group("ratings")
def command() -> None:
    """Read a server's leaderboards, and reset a player's rating."""


@command.command()
@_game_argument
@_pool_option
@click.option("--around", metavar="PLAYER_ID", default="", callback=check_text, help="Center on this player.")
@click.option("--rows", type=click.IntRange(1, 200), default=20, help="How many players to print.")
@connection_options
def show(game: str, pool: str, around: str, rows: int, connection: ConnectionOptions) -> None:
    """Print the top of a leaderboard, or the part around a player."""
    page = connection.run(
        lambda client: client.get_leaderboard_page(game, pool=pool, around_player_id=around, page_size=rows)
    )
    if not page.ratings:
        click.echo(
            f"Nobody is rated in this pool. `arbiter ratings pools {game}` lists the others.", err=True
        )
        return
    click.echo(f"{'Rank':>6}  {'Score':>6}  {'Rating':>11}  {'Matches':>7}  Player")
    for row in page.ratings:
        figures = f"{row.score:6.2f}  {row.rating:5.1f} ± {row.uncertainty:3.1f}  {row.matches:7}"
        click.echo(f"{row.rank or '-':>6}  {figures}  {row.player_id}  {row.name}".rstrip())


@command.command()
@_game_argument
@connection_options
def pools(game: str, connection: ConnectionOptions) -> None:
    """Print a game's named pools, newest first, each with the day of its first result."""

    async def show(client: Client) -> None:
        pool = None
        async for pool in client.list_rating_pools(game):
            click.echo(f"{pool.create_time.ToDatetime():%Y-%m-%d}  {pool.name}")
        if pool is None:
            click.echo("No named pool has had a result.", err=True)

    connection.run(show)


@command.command()
@_game_argument
@click.argument("player_id", callback=check_text)
@_pool_option
@connection_options
def reset(game: str, player_id: str, pool: str, connection: ConnectionOptions) -> None:
    """Give a player the starting rating in one pool. This cannot be undone."""

    async def matches_dropped(client: Client) -> int:
        before = await client.get_rating(game, player_id, pool=pool)
        await client.reset_rating(game, player_id, pool=pool)
        return before.matches

    if matches := connection.run(matches_dropped):
        click.echo(f"Reset the rating of player {player_id}. Matches counted in it: {matches:,}.")
    else:
        click.echo(f"Player {player_id} had no rating in this pool.")
