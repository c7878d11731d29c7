"""Signed records and the store's key, on SQLite and across two PostgreSQL replicas."""

import asyncio

import pytest
from click.testing import CliRunner

from arbiter.cli import arbiter
from arbiter_client import ArbiterError, verify_record
from tests.runtime.conftest import here, people, there  # noqa: F401
from tests.servers import OPERATOR_KEY as KEY
from tests.servers import refused, serving
from tests.store.filling import run


async def keys(server, *arguments, key=""):
    environment = {"ARBITER_ADDRESS": server.address, "ARBITER_KEY": key}
    return await asyncio.to_thread(CliRunner().invoke, arbiter, ["keys", *arguments], env=environment)


async def resigned(server, key=KEY):
    match_id, tokens = await server.create(key)
    await server.Resign(tokens[0], matchId=match_id)
    return match_id


async def test_a_record_says_when_each_input_came_and_that_it_was_rated(here, there, people):  # noqa: F811
    seats = [{"playerId": person.id} for person in people[:2]]
    match_id, tokens = await here.create(KEY, seats=seats, rated=True, clock={"decisionMs": 600_000})
    await here.move(match_id, tokens)
    await here.Resign(tokens[0], matchId=match_id)
    record = (await there.GetRecord(matchId=match_id)).record
    timeline = await here.GetTimeline(KEY, matchId=match_id)
    assert list(record.input_times) == [entry.time for entry in timeline.entries]
    assert (record.create_time, record.end_time) == (timeline.match.create_time, timeline.match.end_time)
    assert record.rated and record == (await here.GetRecord(matchId=match_id)).record
    verify_record(record, (await here.GetPublicKey()).public_key)


async def test_only_an_operator_replaces_the_key_and_every_replica_uses_it_at_once(here, there, people):  # noqa: F811
    match_id, [old] = await resigned(here), (await keys(there, "public")).stdout.split()
    before = (await there.GetRecord(matchId=match_id)).record
    for key in "", people[0].key:
        assert (await keys(here, "new-signing", key=key)).exit_code == 1
    assert (await here.GetPublicKey()).public_key == old

    # The server's log shares this process's output.
    new = (await keys(here, "new-signing", key=KEY)).stdout.splitlines()[-1]
    assert old != new == (await there.GetPublicKey()).public_key
    verify_record((await there.GetRecord(matchId=match_id)).record, new)
    verify_record(before, old)
    with pytest.raises(ArbiterError, match="another key"):
        verify_record(before, new)


async def test_the_private_key_is_in_no_reply_or_log_line(here, capfd, caplog):  # noqa: F811
    replies = await here.ReplaceSigningKey(KEY), await here.GetRecord(matchId=await resigned(here))
    [(private_key,)] = await run(here.replica.database, "SELECT private_key FROM signing_key")
    assert private_key not in f"{replies}{await here.GetPublicKey()}{capfd.readouterr()}{caplog.text}"


async def test_each_store_has_its_own_key_and_keeps_it(start_server, store_url, tmp_path):
    async with serving(store_url) as server:
        first = await server.GetPublicKey()
    assert await (await start_server(store_url)).GetPublicKey() == first
    assert await (await start_server(f"sqlite:///{tmp_path}/other.db")).GetPublicKey() != first


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE signing_key SET private_key = public_key",
        "UPDATE signing_key SET private_key = 'z'",
        "DELETE FROM signing_key",
    ],
)
async def test_a_damaged_key_signs_nothing_until_it_is_replaced(server, damage):
    match_id = await resigned(server, key="")
    await run(server.replica.database, damage)
    for call in server.GetPublicKey(), server.GetRecord(matchId=match_id):
        with refused("SIGNING_KEY_DAMAGED"):
            await call
    key = (await server.ReplaceSigningKey()).public_key
    verify_record((await server.GetRecord(matchId=match_id)).record, key)
