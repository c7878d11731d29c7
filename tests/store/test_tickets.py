import asyncio

from arbiter.store.rows import Batch
from arbiter.store.tickets import TicketStore
from tests.store.filling import MINUTE, new_match


async def add(tickets, *names, life_ms=MINUTE, queue="queue"):
    for name in names:
        await tickets.add(queue, name, "", False, f"hash of {name}", life_ms)
    return [f"hash of {name}" for name in names]


async def seats(tickets):
    return {ticket.name: (ticket.match_id, ticket.seat) for ticket in await tickets.in_queue("queue")}


async def test_a_ticket_waits_in_its_own_queue_until_it_runs_out_or_is_removed(database):
    tickets = TicketStore(database)
    ann, _ = await add(tickets, "ann", "bo")
    late = await add(tickets, "late", life_ms=-1)
    await add(tickets, "elsewhere", queue="other")
    assert list(await seats(tickets)) == ["ann", "bo"]
    assert await tickets.renew([*late, "lost"], MINUTE) == {"lost"}
    await tickets.remove("queue", [ann])
    assert list(await seats(tickets)) == ["bo", "late"]


async def test_a_table_takes_all_its_tickets_or_none(database, store):
    tickets = TicketStore(database)
    [ann, bo], [late] = await add(tickets, "ann", "bo"), await add(tickets, "late", life_ms=-1)
    tables = [new_match("short", tickets=(ann, late)), new_match("full", tickets=(bo, ann))]
    assert list((await store.commit(Batch("a", creations=tables))).created) == ["full"]
    assert await seats(tickets) == {"ann": ("full", 1), "bo": ("full", 0)}


async def test_racing_tables_never_share_a_ticket(database, store):
    tickets = TicketStore(database)
    ann, bo, cy = await add(tickets, "ann", "bo", "cy")
    tables = [new_match(f"m{n}", tickets=pair) for n, pair in enumerate([(ann, bo), (cy, bo), (cy, ann)])]
    receipts = await asyncio.gather(*(store.commit(Batch("a", creations=[table])) for table in tables))
    [id] = [id for receipt in receipts for id in receipt.created]
    assert set((await seats(tickets)).values()) == {(id, 0), (id, 1), (None, None)}
