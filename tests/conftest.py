import signal
from contextlib import AsyncExitStack, ExitStack, closing

import pytest

from arbiter.store import open_database
from tests.postgres import postgres, postgres_url  # noqa: F401
from tests.servers import ServerProcess, serving

# A run in the background inherits an ignored SIGINT, and would pass that on to what the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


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
async def start_server(store_url):
    """Starts real servers on this test's loop. Keywords go to ServerConfig; each gives a Client."""
    async with AsyncExitStack() as stack:
        yield lambda store=store_url, **config: stack.enter_async_context(serving(store, **config))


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


@pytest.fixture(autouse=True, scope="session")
def _no_state_in_the_users_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield
