import itertools
import random

from arbiter.match.outcome import MatchState
from arbiter.store import history
from arbiter.store.history import MatchFilter
from arbiter.store.rows import Batch, Grant
from tests.store.filling import LAST, append, create, end, new_match


async def listed(store, wanted, size=3):
    ids, before = [], LAST
    while before:
        matches, before = await store.page(wanted, before, size)
        ids += [match.id for match in matches]
    return ids


async def test_the_pages_of_any_filter_hold_just_the_matches_that_fit_newest_first(store, monkeypatch):
    monkeypatch.setattr(history, "MAX_SCANNED", 7)
    rng = random.Random(1)
    made = [
        new_match(
            f"m{n}",
            owners=tuple(rng.sample(["ann", "bo", "cy"], rng.randrange(3))),
            labels={key: rng.choice("12") for key in "xy"},
            game=rng.choice(["chess", "go"]),
            state=rng.choice(["live", "finished"]),
            no_spectators=rng.random() < 0.3,
        )
        for n in range(40)
    ]
    await store.commit(Batch("a", creations=made))
    labels = [{}, {"x": "1"}, {"x": "1", "y": "2"}]
    for parts in itertools.product(
        ["", "ann"], labels, ["", "go"], [None, MatchState.LIVE, MatchState.FINISHED], [0, 1]
    ):
        wanted = MatchFilter(*parts)
        fitting = [
            new.id
            for new in reversed(made)
            if wanted.player_id in ("", *new.owners)
            and wanted.labels.items() <= new.options.labels.items()
            and wanted.game in ("", new.game)
            and wanted.state in (None, new.state)
            and (wanted.with_hidden or not new.options.no_spectators)
        ]
        assert await listed(store, wanted) == fitting, wanted


async def test_a_claimed_seat_puts_a_match_in_its_players_history_for_good(store):
    [head] = await create(store, "m")
    await append(store, (head, "claim"), grants={"m": Grant("hash", 1, "bo")})
    await end(store, "m", released=[("bo", "m")])
    assert await listed(store, MatchFilter("bo")) == ["m"]


async def test_a_labels_key_and_value_never_run_together(store):
    await create(store, "m", labels={'a", "b': "c", "é": "🃏"})
    assert await listed(store, MatchFilter(labels={"a": 'b", "c'})) == []
    assert await listed(store, MatchFilter(labels={"é": "🃏"})) == ["m"]
