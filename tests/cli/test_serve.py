import json
import os
import socket
import subprocess
import sys

import pytest

from arbiter.cli.serve.command import command
from tests.programs import require
from tests.servers import OPERATOR_KEY, Client, refused


def serve(folder, *flags):
    """The one line of error with which the server must refuse to start."""
    ran = subprocess.run(
        [sys.executable, "-m", "arbiter", "serve", "--grpc", "127.0.0.1:0", *map(str, flags)],
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=90,
    )
    assert ran.returncode
    assert "Traceback" not in ran.stderr
    return ran.stderr.splitlines()[-1]


@pytest.mark.parametrize("flag", ["--grpc", "--metrics"])
def test_a_taken_port_is_an_error(tmp_path, flag):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as taken:
        address = f"127.0.0.1:{taken.getsockname()[1]}"
        assert serve(tmp_path, flag, address).startswith(
            f"Error: cannot listen on {address}: Address already in use"
        )


def test_a_second_server_on_one_file_is_refused_and_the_files_are_private(start_process, tmp_path):
    start_process()
    assert "another arbiter is using it" in serve(tmp_path)
    assert {file.stat().st_mode & 0o777 for file in tmp_path.glob("arbiter.db*")} == {0o600}


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        # The store's folder is missing, so that nothing would be bound even if the guard failed.
        (["--grpc", "0.0.0.0:0", "--store", "sqlite:///no/x.db"], "is not loopback"),
        (["--grpc", "0.0.0.0:0", "--store", "sqlite:///no/x.db", "--allow-keyless"], "--trusted-network"),
        (["--grpc", "50051"], "is not HOST:PORT"),
        (["--store", "arbiter.db"], "sqlite:///FILE"),
        (["--limit", "cats=1"], "the limits are live_matches"),
        (["--idle-time", "5"], "a number with a unit"),
        (["--operator-keys", "short"], "short, line 2"),
        (["--tls-cert", "short", "--tls-key", "short"], "not a PEM certificate"),
    ],
)
def test_a_bad_setting_is_named_and_nothing_is_made(tmp_path, flags, message):
    (tmp_path / "short").write_text("# keys\nhunter2\n")
    assert message in serve(tmp_path, *flags)
    assert [file.name for file in tmp_path.iterdir()] == ["short"]


async def test_every_flag_is_also_a_variable(start_process, tmp_path):
    assert all(
        option.envvar == "ARBITER" + option.opts[0][1:].upper().replace("-", "_") for option in command.params
    )
    (tmp_path / "keys").write_text(f"# ann\r\n{OPERATOR_KEY}\r\n", encoding="utf-16")
    variables = {"ARBITER_OPERATOR_KEYS": str(tmp_path / "keys"), "ARBITER_LIMIT": "streams=5 live_matches=1"}
    process = start_process(env=os.environ | variables)
    async with Client(process.address) as client:
        match_id, _ = await client.create(OPERATOR_KEY)
        with refused("LIMIT_REACHED"):
            await client.create(OPERATOR_KEY)
    assert [line["match_id"] for line in process.log() if line["event"] == "match created"] == [match_id]


def test_the_metrics_have_no_created_series(start_process):
    text = start_process().metrics_text()
    assert "arbiter_actions_total" in text and "_created" not in text


def test_grpcurl_plays_with_no_proto_files(start_process):
    grpcurl = require("grpcurl", "micromamba install -c conda-forge grpcurl")
    address = start_process().address

    def call(method, request, *flags):
        arguments = [grpcurl, "-plaintext", *flags, "-d", json.dumps(request), address, method]
        ran = subprocess.run(arguments, capture_output=True, text=True, timeout=60)
        return ran.stderr or json.loads(ran.stdout)

    assert call("grpc.health.v1.Health/Check", {}) == {"status": "SERVING"}
    created = call("arbiter.v1.MatchService/CreateMatch", {"colorClash": {}, "seats": [{}, {}]})
    ann, bo = [("-H", f"authorization: Bearer {token}") for token in created["seatTokens"]]
    draw = {"matchId": created["match"]["id"], "decision": 1, "action": {"move": "MOVE_DRAW"}}
    assert '"reason": "NOT_YOUR_TURN"' in call("arbiter.v1.MatchService/SubmitAction", draw, *bo)
    assert call("arbiter.v1.MatchService/SubmitAction", draw, *ann)["view"]["decision"] == 2
