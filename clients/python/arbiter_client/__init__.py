"""The Python SDK of Clash Arbiter. docs/sdk.md is its manual.

The public API is `__all__` here, in `color_clash`, in `clash` and in `envs.color_clash_v0`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from arbiter.bots import house_bot
from arbiter.core.errors import ArbiterError
from arbiter.core.game import Bot
from arbiter.core.randomness import Rng
from arbiter.match.events import Departure, StandInDismissed, StandInSeated, TimedOut
from arbiter_client._local import LocalMatch, play_locally
from arbiter_client._result import SeatResult
from arbiter_client._state import new_state
from arbiter_client._tls import Tls

__all__ = [
    "ArbiterError",
    "BlockingClient",
    "Bot",
    "Client",
    "Departure",
    "LocalMatch",
    "Rng",
    "SeatResult",
    "StandInDismissed",
    "StandInSeated",
    "TimedOut",
    "Tls",
    "house_bot",
    "new_state",
    "play_locally",
    "verify_record",
]

if TYPE_CHECKING:
    from arbiter_client._blocking import BlockingClient
    from arbiter_client._client import Client
    from arbiter_client._verify import verify_record
else:

    def __getattr__(name: str) -> object:
        # These import gRPC or protobuf, which a bot that is played in-process has no use for.
        module = {"Client": "_client", "BlockingClient": "_blocking", "verify_record": "_verify"}.get(name)
        if module is None:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{module}"), name)
