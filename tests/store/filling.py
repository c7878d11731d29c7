"""Puts rows in a store, with no referee behind them."""

from arbiter.store.rows import Batch, NewMatch, Summary

MINUTE = 60_000


def new_match(id, **fields):
    plain = {"setup_digest": "digest", "setup": "setup", "terms": "terms", "secret": "secret"}
    return NewMatch(id, **plain | {"commitment": "commitment", "state": "live", "tokens": {}} | fields)


async def create(store, *ids, driver="a", **fields):
    """The new matches' numbers."""
    receipt = await store.commit(Batch(driver, creations=[new_match(id, **fields) for id in ids]))
    return [receipt.created[id] for id in ids]


async def append(store, *inputs, driver="a", **fields):
    return await store.commit(Batch(driver, list(inputs), **fields))


async def end(store, *numbers, **fields):
    await append(
        store, summaries=[Summary(number, 99, "finished", "", "won") for number in numbers], **fields
    )


async def lines(store, id):
    [(_, inputs)] = await store.load([id])
    return [stored.line for stored in inputs]


async def run(database, statement, *params):
    return await database.write(lambda sql: sql.run(statement, *params))
