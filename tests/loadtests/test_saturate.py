import json

import pytest

from arbiter.core.refusal import General, Refusal
from arbiter.rpc.services import prompts
from arbiter.wire.codecs import CODECS
from tests.servers import OPERATOR_KEY, free_port


async def test_it_plays_whole_matches_and_counts_the_actions_that_the_server_counts(start_server, run_script):
    server = await start_server(operator_keys={OPERATOR_KEY: ""})
    options = "--target", server.address, "--seconds", 0.5, "--matches", 20, "--json"
    code, output = await run_script("saturate.py", *options, key=OPERATOR_KEY)
    assert code == 0, output
    summary = json.loads(output)
    assert summary["actions"] == server.metric("arbiter_actions_total") > 0
    assert summary["matches"] == server.metric("arbiter_matches_finished_total") >= 20
    assert server.metric("arbiter_live_matches") == server.metric("arbiter_refusals_total") == 0


async def test_it_keeps_to_a_total_and_a_rate(server, run_script):
    options = "--target", server.address, "--seconds", 600, "--total", 3, "--matches", 2, "--streams", 1
    code, output = await run_script("saturate.py", *options, "--batch", 1, "--rate", 300, "--json")
    assert code == 0, output
    summary = json.loads(output)
    assert summary["matches"] == server.metric("arbiter_matches_finished_total") == 3
    assert summary["seconds"] >= (summary["actions"] - 2) / 300


def refuse_every_action(monkeypatch):
    def refuse(message):
        raise Refusal(General.INVALID_ACTION, "not today")

    monkeypatch.setattr(CODECS["color-clash"], "read_action", refuse)


def drop_an_event(monkeypatch):
    pack = prompts.pack_prompt
    monkeypatch.setattr(prompts, "pack_prompt", lambda *given: pack(*given[:4], given[4] + 1, *given[5:]))


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [(refuse_every_action, "refused with INVALID_ACTION: not today"), (drop_an_event, "is at revision")],
)
async def test_it_fails_at_a_refusal_or_a_wrong_answer(server, run_script, monkeypatch, fault, complaint):
    fault(monkeypatch)
    code, output = await run_script("saturate.py", "--target", server.address, "--seconds", 1, "--matches", 2)
    assert code == 1 and complaint in output and "Traceback" not in output


async def test_it_says_when_there_is_no_server(run_script):
    code, output = await run_script("saturate.py", "--target", f"127.0.0.1:{free_port()}", "--seconds", 1)
    assert code == 1 and "answered UNAVAILABLE" in output and "Traceback" not in output
