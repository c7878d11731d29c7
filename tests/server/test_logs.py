import json
import subprocess
import sys

FAULTS = """
import asyncio, sys
from arbiter.rpc.call_log import CallLog
from arbiter.server.logs import configure_logs

def look_up(card):
    try:
        {}[card]
    except KeyError as error:
        raise ValueError(card) from error

async def main(card):
    try:
        look_up(card)
    except ValueError as error:
        CallLog(None).failed("MatchService/SubmitAction", {}, error)
    asyncio.get_running_loop().call_soon(look_up, card)
    await asyncio.sleep(0)

configure_logs("info")
asyncio.run(main(sys.argv[1]))
"""


def test_a_fault_is_logged_with_its_frames_and_types_and_no_value_that_it_quotes():
    ran = subprocess.run(
        [sys.executable, "-c", FAULTS, "ember-4"], capture_output=True, text=True, check=True
    )
    assert "ember-4" not in ran.stderr
    lines = [json.loads(line) for line in ran.stderr.splitlines()]
    assert [line["event"] for line in lines] == ["call failed", "Exception in callback look_up"]
    for line in lines:
        assert "in look_up\nKeyError\n" in line["exception"]
        assert line["exception"].endswith("in look_up\nValueError")
