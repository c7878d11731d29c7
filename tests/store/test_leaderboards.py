import pytest

from arbiter.store.leaderboards import TOP, Leaderboards
from arbiter.store.ratings import Pool
from tests.store.filling import run

POOL = Pool("game", "spring")
SCORES = dict(zip("ihgfedcba", [9, 8, 8, 8, 8, 5, 5, 0, -3], strict=True))
RANKED = list(zip(SCORES, [1, 2, 2, 2, 2, 6, 6, 8, 9], strict=True))


@pytest.fixture
async def boards(database):
    for id, score in (SCORES | {"revoked": None}).items():
        await run(database, "INSERT INTO players (id, name, guest, created_ms) VALUES (?, '', 0, 0)", id)
        await run(database, "INSERT INTO ratings VALUES (?, 'game', 1, 1, 1, ?, 'spring')", id, score)
        await run(database, "INSERT INTO ratings VALUES (?, 'game', 1, 1, 1, 7, '')", id)
    return Leaderboards(database)


def ranked(page):
    return [(one.place.player_id, one.place.rank) for one in page.standings]


async def around(boards, id, size):
    return await boards.around(POOL, (await boards.standing(POOL, id)).place, size)


async def whole(boards, page, size):
    """The page with all those above and below it."""
    pages = [page]
    while pages[0].more_above:
        pages.insert(0, await boards.above(POOL, pages[0].standings[0].place, size))
    while pages[-1].more_below:
        pages.append(await boards.below(POOL, pages[-1].standings[-1].place, size))
    assert all(page.standings for page in pages)
    return [row for page in pages for row in ranked(page)]


async def test_equal_scores_share_a_rank_from_wherever_the_pages_start_and_whichever_way_they_go(boards):
    for size in 1, 2, 3, 9, 10:
        assert await whole(boards, await boards.below(POOL, TOP, size), size) == RANKED
        for id, rank in RANKED:
            page = await around(boards, id, size)
            assert (id, rank) in ranked(page) and len(page.standings) == min(size, len(RANKED))
            assert await whole(boards, page, size) == RANKED
    assert [(id, (await boards.standing(POOL, id)).place.rank) for id in SCORES] == RANKED


async def test_a_player_is_in_the_middle_of_its_page_and_one_with_no_place_gets_the_top(boards):
    for id, expected in ("e", "gfedc"), ("h", "ihgfe"), ("b", "edcba"), ("revoked", "ihgfe"):
        assert "".join(id for id, _ in ranked(await around(boards, id, 5))) == expected


async def test_ranks_are_counted_only_so_far_but_paging_forward_gives_them_all(boards, monkeypatch):
    monkeypatch.setattr("arbiter.store.leaderboards.MAX_RANK_COUNTED", 3)
    assert [(await boards.standing(POOL, id)).place.rank for id in SCORES] == [1, 2, 2, 2, 2, 0, 0, 0, 0]
    assert ranked(await around(boards, "d", 3)) == [("e", 2), ("d", 0), ("c", 0)]
    assert await whole(boards, await boards.below(POOL, TOP, 2), 2) == RANKED
