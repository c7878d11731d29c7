"""Which build of the arbiter this is."""

from importlib import metadata

from arbiter.core import position


def version() -> str:
    return metadata.version("clash-arbiter")


def is_compiled() -> bool:
    return not (position.__file__ or "").endswith(".py")
