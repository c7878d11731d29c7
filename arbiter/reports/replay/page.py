"""A page that steps through a finished match, and opens with no server."""

import json
from base64 import b64encode
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Final

from google.protobuf.message import Message

from arbiter.analysis.luck import swings
from arbiter.core.signing import SigningKey
from arbiter.match.inputs import Leave
from arbiter.match.record import Record
from arbiter.v1.match_pb2 import Match, Seat
from arbiter.wire.clash.tools import rules_response
from arbiter.wire.codecs import CODECS
from arbiter.wire.color_clash.codec import describe_cards
from arbiter.wire.record import record_to_json
from arbiter.wire.replay import replay_steps

MAX_CHARTED_INPUTS: Final = 2000

_PAGE: Final = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Replay</title>
<link rel="icon" href="data:,">
{style}
</head>
<body>
<noscript>This replay needs JavaScript.</noscript>
<script type="application/json" id="replay">{data}</script>
{script}
</body>
</html>
"""


@cache
def shared_files() -> dict[str, str]:
    """The script and the style sheet, by file name."""
    built = Path(__file__).with_name("built")
    return {name: (built / name).read_text("utf-8") for name in ("replay.js", "replay.css")}


def replay_html(record: Record, links: dict[str, str] | None = None, with_chances: bool = False) -> str:
    """The page of a verified record.

    With `links`, which are addresses by their texts, it is part of a site, and loads `shared_files()` from
    its own folder.

    It is safe to publish: it holds the seats' names and the play, and no seed, player id or forfeit's note.
    `with_chances` charts Color Clash's winning chances, which costs far more than the rest of the page.
    """
    header = record.header
    names = [_without_path(seat.name or seat.house_bot) for seat in header.seats]
    match = Match(id=header.match_id, seats=[Seat(name=name) for name in names])
    codec = CODECS[header.setup.game.name]
    codec.write_settings(header.setup.settings, getattr(match, codec.field), False)
    # clients/web/src/replay/main.tsx reads this. As base64, no name can end the element that holds it.
    data = {
        "match": _encoded(match),
        "cards": _encoded(describe_cards()),
        "rules": _encoded(rules_response()),
        "steps": [_encoded(step) for step in replay_steps(record)],
        "swings": swings(record) if with_chances and len(record.inputs) <= MAX_CHARTED_INPUTS else [],
        "links": links or {},
    }
    if links:
        style, script = '<link rel="stylesheet" href="replay.css">', '<script src="replay.js"></script>'
    else:
        files = shared_files()
        style, script = f"<style>{files['replay.css']}</style>", f"<script>{files['replay.js']}</script>"
    return _PAGE.format(style=style, script=script, data=json.dumps(data))


def published_record(record: Record, key: SigningKey) -> str:
    """For beside a page. It lacks the note of any forfeit, which may quote the bot."""
    inputs = [replace(entry, note="") if isinstance(entry, Leave) else entry for entry in record.inputs]
    return record_to_json(replace(record, inputs=tuple(inputs)), key)


def _without_path(name: str) -> str:
    """Two bots with one file name are named by their whole paths. This keeps the last folder: v2/bot.py."""
    return "/".join(name.split("/")[-2:])


def _encoded(message: Message) -> str:
    return b64encode(message.SerializeToString()).decode()
