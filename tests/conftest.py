import os
from contextlib import AsyncExitStack, ExitStack

import pytest

from tests.postgres import postgres, postgres_url  # noqa: F401
from tests.servers import ServerProcess, serving


@pytest.fixture
def store_url(tmp_path):
    return f"sqlite:///{tmp_path}/arbiter.db"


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


@pytest.fixture(scope="session")
def bytecode(tmp_path_factory):
    return tmp_path_factory.mktemp("bytecode")


@pytest.fixture(scope="session", autouse=True)
def children_share_bytecode(bytecode):
    """The tests start hundreds of interpreters. Where caching is off, each would compile all it imports."""
    with pytest.MonkeyPatch.context() as patch:
        if os.environ.get("PYTHONDONTWRITEBYTECODE"):
            patch.delenv("PYTHONDONTWRITEBYTECODE")
            patch.setenv("PYTHONPYCACHEPREFIX", str(bytecode))
        yield
