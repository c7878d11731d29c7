import gc
import os
import shutil
import signal
from contextlib import AsyncExitStack, ExitStack, closing
from unittest import mock

import pytest

from arbiter.store import open_database, sqlite_path
from tests.postgres import postgres, postgres_url  # noqa: F401
from tests.servers import ServerProcess, serving

# A run in the background inherits an ignored SIGINT, and would pass that on to what the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


gc.set_threshold(50_000)


def pytest_collection_finish():
    # Or each full collection would visit every test and module.
    gc.freeze()


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    """A SQLite file to copy, since migrating a new one costs more than most tests do."""
    path = tmp_path_factory.mktemp("empty") / "arbiter.db"
    open_database(f"sqlite:///{path}").close()
    return path


@pytest.fixture
def store_url(tmp_path):
    return f"sqlite:///{tmp_path}/arbiter.db"


@pytest.fixture(params=["sqlite", "postgres"])
def url(request, store_url):
    """An empty store of each kind."""
    return store_url if request.param == "sqlite" else request.getfixturevalue("postgres_url")


@pytest.fixture
def database(url):
    with closing(open_database(url)) as database:
        yield database


@pytest.fixture
def world(tmp_path):
    """The store's path, which `simulated` turns into a World once its loop is running."""
    return tmp_path / "arbiter.db"


@pytest.fixture
async def start_server(store_url, empty_store):
    """Starts real servers on this test's loop. Keywords go to ServerConfig; each gives a Client."""

    def start(store=store_url, **config):
        if store == store_url and not sqlite_path(store).exists():
            shutil.copy(empty_store, sqlite_path(store))
        return stack.enter_async_context(serving(store, **config))

    async with AsyncExitStack() as stack:
        yield start


@pytest.fixture
async def server(start_server):
    return await start_server()


@pytest.fixture
def start_process(store_url, tmp_path):
    """Starts `arbiter serve` processes with the given flags, and kills them when the test ends."""
    with ExitStack() as stack:

        def start(*flags, store=store_url, **options):
            return stack.enter_context(ServerProcess(tmp_path, store, *flags, **options))

        yield start


@pytest.fixture(autouse=True)
def _no_variable_outlives_its_test():
    """Commands set some for the processes that they start."""
    with mock.patch.dict(os.environ):
        yield


@pytest.fixture(autouse=True, scope="session")
def _no_state_in_the_users_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield
