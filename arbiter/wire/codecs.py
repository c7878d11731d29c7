"""Each game's codec, by the game's name and by its field in the messages."""

from typing import Any

from arbiter.core.refusal import General, Refusal
from arbiter.wire.clash import codec as clash
from arbiter.wire.codec import Codec
from arbiter.wire.color_clash import codec as color_clash

_ALL: tuple[Codec, ...] = (color_clash.CODEC, clash.CODEC)

CODECS = {codec.game.name: codec for codec in _ALL}
CODECS_BY_FIELD = {codec.field: codec for codec in _ALL}


def codec_of(message: Any) -> Codec:
    """The codec for whichever game the message's `game` oneof holds."""
    codec = CODECS_BY_FIELD.get(message.WhichOneof("game"))
    if codec is None:
        raise Refusal(General.INVALID_SETTINGS, f"name the game, by setting {' or '.join(CODECS_BY_FIELD)}")
    return codec
