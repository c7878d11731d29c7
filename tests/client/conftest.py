import pytest

from arbiter_client import Client


@pytest.fixture
async def client(server):
    async with Client(server.address) as client:
        yield client
