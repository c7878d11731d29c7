"""Shares the process's file descriptors among its ports, so that callers can never take the last of them."""

import resource
from typing import Final, NamedTuple

# For the store, the worker processes, the log, and modules that load late.
OWN_DESCRIPTORS: Final = 128
METRICS_CONNECTIONS: Final = 64
# Allowed beyond the limit on streams, since a stream on the web port needs a connection of its own.
SPARE_WEB_CONNECTIONS: Final = 1_000
# The client's socket, and the two ends of the relay's.
_DESCRIPTORS_A_GRPC_CONNECTION: Final = 3
# Stands in for a system that sets no limit.
_MOST_DESCRIPTORS: Final = 1 << 20


class ConnectionLimits(NamedTuple):
    grpc: int
    web: int
    metrics: int


def connection_limits(streams: int, has_web_port: bool) -> ConnectionLimits:
    descriptors, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if not 0 < descriptors < _MOST_DESCRIPTORS:
        descriptors = _MOST_DESCRIPTORS
    free = descriptors - OWN_DESCRIPTORS - METRICS_CONNECTIONS
    if free < 4 * _DESCRIPTORS_A_GRPC_CONNECTION:
        raise OSError(f"a server needs more than {descriptors} file descriptors; raise `ulimit -n` to 1024")
    # The web port gets the larger share, since one gRPC connection carries many streams.
    web = min(streams + SPARE_WEB_CONNECTIONS, free * 3 // 4) if has_web_port else 0
    return ConnectionLimits((free - web) // _DESCRIPTORS_A_GRPC_CONNECTION, web, METRICS_CONNECTIONS)
