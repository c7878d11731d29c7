from contextlib import AsyncExitStack

import pytest_asyncio

from tests.rpc.web.callers import ANY_PORT
from tests.servers import serving
from tests.web.browsing import chromium, visiting


@pytest_asyncio.fixture(loop_scope="module")
async def start_server(store_url):
    async with AsyncExitStack() as stack:
        yield lambda **config: stack.enter_async_context(serving(store_url, **config))


@pytest_asyncio.fixture(loop_scope="module")
async def server(start_server):
    return await start_server(web=ANY_PORT, ui=True)


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser():
    async with chromium() as browser:
        yield browser


@pytest_asyncio.fixture(loop_scope="module")
async def visit(browser):
    async with visiting(browser) as visit:
        yield visit
