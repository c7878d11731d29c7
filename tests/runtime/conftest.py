from typing import NamedTuple

import pytest

from arbiter.runtime.policy import Policy
from tests.servers import OPERATOR_KEY

CONFIG = {"operator_keys": {OPERATOR_KEY: ""}, "policy": Policy(poll_seconds=0.05)}


class Person(NamedTuple):
    id: str
    key: str


async def sign_up(server, *names):
    created = [await server.CreatePlayer(OPERATOR_KEY, name=name) for name in names]
    return [Person(each.player.id, each.key) for each in created]


@pytest.fixture
async def here(start_server, url):
    return await start_server(url, **CONFIG)


@pytest.fixture
async def there(start_server, here, url):
    """Another replica, where the store allows one."""
    return await start_server(url, **CONFIG) if here.replica.database.shared else here


@pytest.fixture
async def people(here):
    return await sign_up(here, "ann", "bo", "cy")
