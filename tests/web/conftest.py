import pytest

from tests.rpc.web.callers import ANY_PORT
from tests.web.browsing import chromium


@pytest.fixture
async def server(start_server):
    return await start_server(web=ANY_PORT, ui=True)


@pytest.fixture
async def visit():
    async with chromium() as visit:
        yield visit
