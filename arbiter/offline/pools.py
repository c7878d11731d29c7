"""Where jobs run: in processes on this machine, or on a Dask cluster."""

import logging
import os
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib import import_module
from typing import Any, Final

from arbiter.core.refusal import General, Refusal
from arbiter.entrants.python.own_process import HASH_SEED
from arbiter.offline.local_workers import LocalWorkers
from arbiter.offline.runner import Pool

_DASK_WAIT_SECONDS: Final = 10
_DISTRIBUTION: Final = "clash-arbiter"


@contextmanager
def local_pool(count: int) -> Iterator[Pool]:
    # For bots that run in the workers' own processes.
    os.environ.update(HASH_SEED)
    with LocalWorkers(count) as executor:
        yield Pool(executor, count, private=True)


def _check_versions(client: Any) -> None:
    """Another version's house bots may play otherwise, and Dask compares only its own packages."""
    # Slow to import, and a local run has no use for it.
    from importlib import metadata

    ours = metadata.version(_DISTRIBUTION)
    found = client.run(metadata.version, _DISTRIBUTION)
    # The scheduler unpickles every job too.
    found[client.scheduler.address] = client.run_on_scheduler(metadata.version, _DISTRIBUTION)
    for address, theirs in found.items():
        if theirs != ours:
            raise ChildProcessError(f"Dask at {address} has {_DISTRIBUTION} {theirs}, not {ours}")


@contextmanager
def dask_pool(address: str) -> Iterator[Pool]:
    try:
        distributed = import_module("distributed")
    except ImportError:
        raise Refusal(
            General.INVALID_REQUEST, "--dask needs the extra: pip install '.[dask]' in a clone"
        ) from None
    try:
        client = distributed.Client(address, timeout=_DASK_WAIT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ConnectionError(f"there is no Dask scheduler at {address}: {error}") from None
    try:
        try:
            client.wait_for_workers(1, timeout=_DASK_WAIT_SECONDS)
        except TimeoutError:
            raise ConnectionError(f"the Dask scheduler at {address} has no workers") from None
        _check_versions(client)
        # One job waits behind each running one, to cover the round trip.
        yield Pool(client.get_executor(pure=False), 2 * sum(client.nthreads().values()), private=False)
    except ImportError as error:
        raise ChildProcessError(f"Dask's scheduler and workers all need {_DISTRIBUTION}: {error}") from None
    except distributed.KilledWorker as error:
        raise ConnectionError(f"the Dask cluster at {address} gave up on a job: {error}") from None
    except Exception as error:
        # A client that loses its scheduler cancels the jobs in flight, and has other errors for new ones.
        if isinstance(error, CancelledError) or client.status != "running":
            raise ConnectionError(
                f"lost the Dask scheduler at {address}; a run with --out can be resumed"
            ) from None
        raise
    finally:
        # Closing cuts short its attempt to reconnect, which it would log with a traceback.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        client.close()
