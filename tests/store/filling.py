"""Puts rows in a store, with no referee behind them."""

from hashlib import sha256

from arbiter.store.options import OPTION_COLUMNS, MatchOptions
from arbiter.store.rows import Batch, NewMatch, Summary

MINUTE = 60_000
LAST = 10**18
SETUP = '{"settings":{}}'
DIGEST = sha256(SETUP.encode()).hexdigest()


def new_match(id, **fields):
    options = MatchOptions(**{name: fields.pop(name) for name in OPTION_COLUMNS if name in fields})
    plain = {"game": "game", "options": options, "setup_digest": DIGEST, "setup": SETUP}
    plain |= {"terms": "terms", "secret": "secret", "commitment": "commitment", "state": "live", "tokens": {}}
    return NewMatch(id, **plain | fields)


async def create(store, *ids, driver="a", **fields):
    """The heads of the new matches."""
    receipt = await store.commit(Batch(driver, creations=[new_match(id, **fields) for id in ids]))
    return [(id, receipt.created[id], 0, 0) for id in ids]


async def heads(store, *ids):
    loaded = {match.id: (match.number, inputs) for match, inputs in await store.load(ids)}
    return [
        (id, number, len(inputs), inputs[-1].at_ms if inputs else 0)
        for id in ids
        for number, inputs in [loaded[id]]
    ]


async def append(store, *inputs, driver="a", **fields):
    """Each input is a head and the line to follow it."""
    return await store.commit(Batch(driver, [(*head, line) for head, line in inputs], **fields))


async def extend(store, *ids, line="line"):
    """Adds an input to each match, and returns their new heads."""
    await append(store, *[(head, line) for head in await heads(store, *ids)])
    return await heads(store, *ids)


async def end(store, *ids, **fields):
    summaries = [Summary(head, "finished", "", "won") for head in await extend(store, *ids)]
    await append(store, summaries=summaries, **fields)


async def lines(store, id):
    [(_, inputs)] = await store.load([id])
    return [stored.line for stored in inputs]


async def run(database, statement, *params):
    return await database.write(lambda sql: sql.run(statement, *params))
