"""The stored form of a job's inputs: a line for each, an empty line between matches, and zlib."""

import zlib
from typing import Final

from arbiter.core.game import AnyGame
from arbiter.match.inputs import Input, dump_input, load_input

# More than any job can play in its few seconds.
MAX_UNPACKED_BYTES: Final = 256 << 20


def inputs_text(inputs: list[Input], game: AnyGame) -> str:
    return "\n".join([dump_input(entry, game) for entry in inputs])


def pack_inputs(texts: list[str]) -> bytes:
    return zlib.compress("\n\n".join(texts).encode(), 1)


def unpack_inputs(packed: bytes) -> list[str]:
    unpacker = zlib.decompressobj()
    data = unpacker.decompress(packed, MAX_UNPACKED_BYTES)
    if not unpacker.eof:
        raise ValueError(f"a job's inputs are cut short, or are over {MAX_UNPACKED_BYTES >> 20} MiB")
    return data.decode().split("\n\n")


def read_inputs(text: str, game: AnyGame) -> list[Input]:
    return [load_input(line, game) for line in text.split("\n")]
