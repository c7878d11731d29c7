"""`arbiter timeline`."""

import click
from google.protobuf import json_format

from arbiter.cli.options.connection import ConnectionOptions, connection_options
from arbiter.cli.options.text import check_text
from arbiter.cli.options.values import output_option
from arbiter.reports.timeline import timeline_text


@click.command("timeline")
@click.argument("match_id", callback=check_text)
@output_option("json", help="A line for each input, or GetTimeline's response.")
@connection_options
def command(match_id: str, output: str, connection: ConnectionOptions) -> None:
    """Show when each input of a match on a server was stored.

    It needs an operator key. Until the match ends, it shows no action, deck, entropy or forfeit note.
    """
    timeline = connection.run(lambda client: client.call("GetTimeline", match_id=match_id))
    click.echo(json_format.MessageToJson(timeline) if output == "json" else timeline_text(timeline))
