"""SIGHUP, sent to real server processes."""

import asyncio
import shutil
import signal
import ssl
import subprocess
import sys

import grpc
import pytest

from arbiter.rpc.listening import Address, ServerTls
from tests.certificates import self_signed
from tests.client.commands import run
from tests.servers import Client, eventually, refused

OLD, NEW, OTHER = (f"the-{word}-key-of-an-operator-here" for word in ("old", "new", "other"))


def lines(process, event):
    return [line for line in process.log() if line["event"] == event]


async def reload(process):
    before = len(lines(process, "reloaded"))
    process.process.send_signal(signal.SIGHUP)
    return (await eventually(lambda: lines(process, "reloaded")[before:]))[0]


async def test_a_key_is_rotated_with_no_restart_and_a_retry_creates_nothing_twice(start_process, tmp_path):
    keys = tmp_path / "keys"
    keys.write_text(f"shop: {OLD}\n{OTHER}\n")
    process = start_process("--operator-keys", keys)
    async with Client(process.address) as client:
        first, _ = await client.create(OLD, requestId="order-7")
        others, _ = await client.create(OTHER, requestId="order-7")
        removed, kept = client.WatchResults(OLD), client.WatchMatch(OTHER, matchId=first)
        await asyncio.gather(removed.read(), kept.read())

        keys.write_text(f"{OTHER}\nshop: {NEW}\n")
        assert (await reload(process))["kept_old"] == []
        with refused("WRONG_TOKEN"):
            await removed.read()
        with refused("WRONG_TOKEN"):
            await client.create(OLD)
        assert (await client.create(NEW, requestId="order-7"))[0] == first != others
        assert (await client.create(OTHER, requestId="order-7"))[0] == others
        await client.AbortMatch(NEW, matchId=first)
        assert (await kept.read()).view.HasField("result")

        for spoil in lambda: keys.write_text("# none\n"), lambda: keys.write_text(f"{OLD}!"), keys.unlink:
            spoil()
            assert (await reload(process))["kept_old"] == ["operator keys"]
            assert str(keys) in lines(process, "reload failed")[-1]["cause"]
            await client.create(NEW)
            with refused("TOKEN_REQUIRED"):
                await client.create()
    assert not any(key in process.log_path.read_text() for key in (OLD, NEW, OTHER))


async def test_new_connections_get_a_renewed_certificate_and_open_ones_go_on(start_process, tmp_path):
    cert, key = self_signed(tmp_path, "served")
    old, (new, new_key) = shutil.copy(cert, tmp_path / "old.crt"), self_signed(tmp_path, "new")
    process = start_process("--web", "127.0.0.1:0", "--tls-cert", cert, "--tls-key", key)

    def trusting(ca):
        return Client(process.address, grpc.ssl_channel_credentials(ca.read_bytes()))

    async def check_both_ports_show(shown, hidden):
        async with trusting(shown) as good, trusting(hidden) as bad:
            await good.DescribeCards()
            with pytest.raises(grpc.aio.AioRpcError, match="UNAVAILABLE"):
                await bad.DescribeCards()
        web = Address.parse(process.addresses["web"])
        assert await asyncio.to_thread(ssl.get_server_certificate, web) == shown.read_text()

    async with trusting(old) as client:
        match_id, tokens = await client.create()
        watch = client.WatchMatch(matchId=match_id)
        await watch.read()

        shutil.copy(new, cert)
        assert (await reload(process))["kept_old"] == ["certificates"]
        await check_both_ports_show(old, new)
        shutil.copy(new_key, key)
        await reload(process)
        await check_both_ports_show(new, old)
        await check_both_ports_show(new, old)

        await client.move(match_id, tokens)
        assert (await watch.read()).events


async def test_a_new_catalog_is_for_new_matches_and_its_digest_is_logged_and_scraped(start_process, tmp_path):
    catalog, cards = tmp_path / "cards.csv", run("cards", "--format", "csv").stdout
    catalog.write_text(cards)
    process = start_process("--catalog", catalog)
    async with Client(process.address) as client:

        async def new_match():
            return (await client.CreateMatch(clash={}, seats=[{}, {}])).match

        async def first_name(**match):
            return (await client.ListCatalog(**match)).cards[0].name

        old, name = await new_match(), await first_name()
        assert process.addresses["catalog_digest"] == old.catalog_digest

        catalog.write_text(cards.replace(name, "Renamed"))
        digest = (await reload(process))["catalog_digest"]
        assert digest == (await new_match()).catalog_digest != old.catalog_digest
        assert (await first_name(), await first_name(matchId=old.id)) == ("Renamed", name)
        labels = {"version": process.addresses["version"], "compiled": "false", "catalog_digest": digest}
        assert process.metric("arbiter_info") == process.metric("arbiter_info", **labels) == 1

        catalog.write_text("id,name\n")
        failed = await reload(process)
        assert (failed["kept_old"], failed["catalog_digest"]) == (["catalog"], digest)
        assert await first_name() == "Renamed"


def test_a_sighup_while_the_server_imports_does_not_kill_it():
    program = """
import signal, sys
from arbiter.__main__ import main
sys.addaudithook(lambda event, args: event == "import" and args[0] == "grpc" and hang_up())
def hang_up():
    signal.raise_signal(signal.SIGHUP)
    print("survived")
main()
"""
    command = [sys.executable, "-c", program, "serve", "--help"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.startswith("survived")


def test_certificates_that_change_while_they_are_read_are_not_half_applied(tmp_path, monkeypatch):
    served, new = self_signed(tmp_path, "served"), self_signed(tmp_path, "new")
    tls, load = ServerTls(*served), ssl.SSLContext.load_cert_chain
    before = tls.current

    def renew_and_load(*args, **named):
        for source, target in zip(new, served, strict=True):
            shutil.copy(source, target)
        load(*args, **named)

    monkeypatch.setattr(ssl.SSLContext, "load_cert_chain", renew_and_load)
    with pytest.raises(OSError, match="changed while it was read"):
        tls.load()
    assert tls.current is before
