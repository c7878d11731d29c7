import re
from dataclasses import replace

import pytest

from arbiter.games.color_clash.events import Drew, PenaltyTaken
from arbiter.rpc.listening import Address
from arbiter.rpc.services import records
from tests.client.test_clear_text import unrecognized
from tests.servers import OPERATOR_KEY, free_port

# With 30 users, the mix has at least one of each scenario.
SHORT_MIX = "--seconds", 2, "--users", 30, "--think-seconds", 0.01


async def test_a_short_mix_plays_every_scenario_and_counts_what_the_server_counts(run_script, tmp_path):
    code, output = await run_script("run.py", *SHORT_MIX)
    assert code == 0, output
    assert re.search(r"Locust counted [1-9]\d* actions, and so did the server", output)
    report = (tmp_path / "out" / "loadtest.html").read_text()
    for scenario in "Frontend", "Browser", "Bot", "Battler", "Spectator":
        assert re.search(rf"^visit +{scenario} +[1-9]\d* +0\(", output, re.MULTILINE), output
        assert f'"name": "{scenario}"' in report


async def test_every_scenario_fails_on_a_server_that_leaks_cards_and_alters_records(
    server, run_script, monkeypatch
):
    for secret in Drew, PenaltyTaken:
        monkeypatch.setattr(secret, "seen_by", lambda event, seat: event)
    write = records.write_record
    monkeypatch.setattr(
        records, "write_record", lambda record, out: write(replace(record, digest="0" * 64), out)
    )
    code, output = await run_script("run.py", "--target", server.address, *SHORT_MIX)
    assert code == 1
    for scenario in "Frontend", "Bot", "Spectator":
        assert re.search(f"visit {scenario}: .*an event shows another seat's card", output), output
    assert re.search("visit Battler: .*the digest does not match the log", output), output


async def test_it_fails_when_a_keyed_server_counts_other_actions(start_server, run_script, monkeypatch):
    server = await start_server(metrics=Address("127.0.0.1", 0), operator_keys={OPERATOR_KEY: ""})
    counter = server.replica.metrics.actions["color-clash"]
    count = counter.inc
    monkeypatch.setattr(counter, "inc", lambda actions: count(2 * actions))
    target = "--target", server.address, "--metrics", server.addresses["metrics"]
    options = "Spectator", "--seconds", 1, "--users", 1, "--think-seconds", 0
    code, output = await run_script("run.py", *target, *options, key=OPERATOR_KEY)
    sent, counted = re.search(r"locust counted (\d+) actions, but the server counted (\d+)", output).groups()
    assert code == 1 and int(counted) == 2 * int(sent)
    assert OPERATOR_KEY not in output


async def test_a_proxy_in_the_environment_is_not_used(server, run_script, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    for name in "no_proxy", "NO_PROXY":
        monkeypatch.delenv(name, raising=False)
    code, output = await run_script("run.py", "Battler", "--seconds", 1, "--users", 1)
    assert code == 0, output
    code, output = await run_script("saturate.py", "--target", server.address, "--seconds", 1, "--total", 2)
    assert code == 0, output


@pytest.mark.parametrize("script", ["run.py", "saturate.py"])
async def test_another_machine_is_loaded_only_over_a_trusted_network(server, run_script, script):
    options = ["--target", unrecognized(server.address), "--seconds", 1]
    code, output = await run_script(script, *options)
    assert code == 1 and "--trusted-network" in output
    assert server.metric("arbiter_calls_total") == 0
    small = ["Battler", "--users", 1] if script == "run.py" else ["--total", 2]
    code, output = await run_script(script, *options, *small, "--trusted-network")
    assert code == 0, output
