import pytest

from arbiter.games import GAMES
from arbiter.match import setup_cache
from arbiter.match.setup_cache import SetupCache


def settings(hands):
    return GAMES["color-clash"].load_settings({"hands_to_win": hands})


async def test_a_setup_is_made_once_however_it_is_asked_for():
    cache, reads = SetupCache(GAMES), []
    setup = cache.of("color-clash", settings(3))

    async def read_text(digest):
        reads.append(digest)
        return setup.text

    assert cache.of("color-clash", settings(3)) is setup
    assert cache.load(setup.text) is cache.load(setup.text)
    assert await cache.fetch(setup.digest, read_text) is await cache.fetch(setup.digest, read_text)
    assert reads == [setup.digest]


@pytest.mark.parametrize(("room", "kept"), [(2, False), (3, True)])
def test_a_full_cache_forgets_its_oldest_setup(monkeypatch, room, kept):
    monkeypatch.setattr(setup_cache, "MAX_SETUPS", room)
    cache = SetupCache(GAMES)
    first, *_ = [cache.of("color-clash", settings(hands)) for hands in (1, 3, 5)]
    assert (cache.of("color-clash", settings(1)) is first) == kept
