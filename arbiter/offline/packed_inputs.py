"""The stored form of a job's inputs: a line for each, an empty line between matches, and zlib."""

import zlib

from arbiter.core.game import AnyGame
from arbiter.match.inputs import Input, dump_input, load_input


def inputs_text(inputs: list[Input], game: AnyGame) -> str:
    return "\n".join([dump_input(entry, game) for entry in inputs])


def pack_inputs(texts: list[str]) -> bytes:
    return zlib.compress("\n\n".join(texts).encode(), 1)


def unpack_inputs(packed: bytes) -> list[str]:
    return zlib.decompress(packed).decode().split("\n\n")


def read_inputs(text: str, game: AnyGame) -> list[Input]:
    return [load_input(line, game) for line in text.split("\n")]
