from contextlib import closing

import pytest

from arbiter.store import open_database
from arbiter.store.matches import MatchStore


@pytest.fixture(params=["sqlite", "postgres"])
def url(request, store_url):
    """An empty store of each kind."""
    return store_url if request.param == "sqlite" else request.getfixturevalue("postgres_url")


@pytest.fixture
def database(url):
    with closing(open_database(url)) as database:
        yield database


@pytest.fixture
def store(database):
    return MatchStore(database)
