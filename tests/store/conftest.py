import pytest

from arbiter.store.matches import MatchStore


@pytest.fixture
def store(database):
    return MatchStore(database)
