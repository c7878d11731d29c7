"""The lines that a stdio bot reads and writes: a Prompt in protobuf's JSON form, and its answer."""

from typing import Final

from google.protobuf import json_format

from arbiter.core.refusal import General, Refusal
from arbiter.v1.bot_service_pb2 import Prompt
from arbiter.v1.color_clash_pb2 import Move
from arbiter.v1.match_pb2 import Action
from arbiter.wire.json_writer import json_writer

_MOVES: Final = {name.encode(): Action(move=move) for name, move in Move.items()}
_PROMPT: Final = json_writer(Prompt.DESCRIPTOR, zeros=True)


def prompt_line(prompt: bytes) -> bytes:
    """For a packed prompt, with no unknown field. Zeros and empty lists are written, but no spaces."""
    return f"{_PROMPT.write(prompt)}\n".encode()


def read_action_line(line: bytes) -> Action:
    """A move's name, with or without quotes, or an Action as JSON. The message is not to be changed."""
    if move := _MOVES.get(line.strip().strip(b'"')):
        return move
    if not line.lstrip().startswith(b"{"):
        advice = (
            "answer with a move's name, such as MOVE_DRAW, or an Action as JSON, and log to standard error"
        )
        raise Refusal(General.INVALID_ACTION, advice)
    try:
        return json_format.Parse(line, Action())
    except (json_format.ParseError, UnicodeDecodeError) as error:
        raise Refusal(General.INVALID_ACTION, f"that is not an Action: {error!s:.300}") from None
