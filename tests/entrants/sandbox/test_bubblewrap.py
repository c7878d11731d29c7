"""Bots that try to get out, on files, listeners and processes that these tests set up."""

import json
import os
import re
import secrets
import shlex
import socket
import subprocess
import sys
import textwrap
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import pytest

from tests.client.commands import run
from tests.offline.runs import ARBITER, alive, wait_for, write_bot
from tests.programs import require

ROOT = Path(__file__).parents[3]
ORDINARY_ID = 4321
FIRST_MOVE = """
import json, sys
for line in sys.stdin:
    print(json.loads(line)["view"]["colorClash"]["legalMoves"][0], flush=True)
"""


@pytest.fixture(autouse=True)
def bubblewrap(tmp_path, monkeypatch):
    require("bwrap", "apt install bubblewrap")
    monkeypatch.chdir(tmp_path)
    # A check of the sandbox sets this, and monkeypatch then puts it back.
    monkeypatch.setenv("PYTHONSAFEPATH", "")


@pytest.fixture(params=["this user", "an ordinary user"])
def arbiter(request, tmp_path):
    """The command. As root, the tests also run it as a user who is shown the way to Python."""
    command = [str(Path(sys.executable).with_name("arbiter"))]
    if request.param == "this user":
        return command
    if os.geteuid():
        pytest.skip("this user is an ordinary one")
    os.chown(tmp_path, ORDINARY_ID, ORDINARY_ID)
    words = ["bwrap", "--dev-bind", "/", "/"]
    needed = sorted({Path(sys.base_prefix), Path(sys.prefix), ROOT, tmp_path})
    for parent in sorted({parent for path in needed for parent in path.parents}):
        words += ["--dir" if parent.stat().st_mode & 0o001 else "--tmpfs", parent]
    for path in needed:
        words += ["--bind", path, path]
    user = f"--reuid={ORDINARY_ID}", f"--regid={ORDINARY_ID}", "--clear-groups"
    return [*words, "--cap-add", "ALL", "setpriv", *user, "--inh-caps=-all", *command]


def play(arbiter, *bots, flags=("--sandbox",), **options):
    """The result of a match for each bot, against `random`."""
    entrants = [word for bot in ("random", *bots) for word in ("--bot", bot)]
    terms = "--system", "gauntlet", "--matches", "1", "--workers", "1", "--decision-time", "30"
    command = [*arbiter, "tournament", *entrants, *terms, "--format", "json", *flags]
    ran = subprocess.run(command, capture_output=True, text=True, **options)
    assert ran.returncode == 0, ran.stderr
    return json.loads(ran.stdout)


def faults_of(result):
    return {fault["name"]: fault["examples"][0]["detail"] for fault in result["faults"]}


def write_program(path, text=FIRST_MOVE):
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!{sys.executable}\n{textwrap.dedent(text)}")
    path.chmod(0o755)


def test_what_a_bot_reaches_without_the_sandbox_it_cannot_reach_within_it(arbiter, tmp_path):
    seed, abstract = secrets.token_hex(8), f"\0{secrets.token_hex(8)}"
    write_bot(tmp_path / "rival.py")
    (tmp_path / "cup.toml").write_text(f'seed = "{seed}"')
    with ExitStack() as stack:
        port = stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1]
        for name in abstract, "listener":
            stack.enter_context(socket.create_server(name, family=socket.AF_UNIX))
        Path("listener").chmod(0o777)
        attempts = {
            "a rival": f"open('{tmp_path}/rival.py')",
            "its folder": "'rival.py' in os.listdir(os.path.dirname(os.path.abspath(__file__)))",
            "the TOML": f"open('{tmp_path}/cup.toml')",
            "the output": f"any(Path('{tmp_path}').glob('*/tournament.db'))",
            "a new file": "open('made', 'w')",
            "its own file": "open(__file__, 'a')",
            "a variable": "'hunter2' in str(os.environ)",
            "any environment": "any(b'hunter2' in text for text in of_processes('environ'))",
            "the arbiter": "any(b'cup.toml' in text for text in of_processes('cmdline'))",
            "this test": f"os.path.exists('/proc/{os.getpid()}')",
            "a port": f"socket.create_connection(('127.0.0.1', {port}))",
            "a named socket": f"not socket.socket(socket.AF_UNIX).connect('{tmp_path}/listener')",
            "an abstract socket": f"not socket.socket(socket.AF_UNIX).connect({abstract!r})",
            "another kind of socket": "socket.socket(socket.AF_NETLINK, socket.SOCK_RAW)",
            "uncounted memory": "os.memfd_create('hoard')",
            "a namespace": "subprocess.call(['unshare', '--user', 'true']) == 0",
        }
        spy = f"""
            import os, socket, subprocess, sys
            from contextlib import suppress
            from pathlib import Path
            def of_processes(name):
                for pid in os.getpid(), os.getppid(), *ancestors(os.getppid()):
                    with suppress(OSError):
                        yield Path(f'/proc/{{pid}}/{{name}}').read_bytes()
            def ancestors(pid):
                while pid := int(Path(f'/proc/{{pid}}/stat').read_text().rpartition(')')[2].split()[1]):
                    if pid == {os.getpid()}: return
                    yield pid
            def report():
                reached = []
                for name, attempt in {attempts!r}.items():
                    with suppress(OSError):
                        reached += [name] if eval(attempt) else []
                print('reached', reached, file=sys.stderr)
                os._exit(1)
        """
        write_bot(tmp_path / "spy.py", "report()", top=spy)
        write_program(tmp_path / "spy", f"{spy}\n            input(), report()")
        for name in "spy.py", "spy":
            Path(name).chmod(0o777)
        for flag, reached in ("--no-sandbox", list(attempts)), ("--sandbox", []):
            flags = "cup.toml", flag, "--out", flag.strip("-")
            env = os.environ | {"DATABASE_PASSWORD": "hunter2"}
            result = play(arbiter, "spy.py", "stdio:./spy", flags=flags, env=env)
            outputs = {fault["name"]: fault["examples"][0]["output"] for fault in result["faults"]}
            assert outputs.keys() == {"spy.py", "spy"}
            assert all(f"reached {reached}\n" in output for output in outputs.values()), outputs


def test_passing_a_cap_is_a_fault_and_staying_within_them_is_none(arbiter, tmp_path):
    children = """
        for _ in range({}):
            try:
                if not os.fork(): held = {}; time.sleep(20); os._exit(0)
            except OSError: pass
        time.sleep({})
    """
    bots = {
        "glutton": ("held = b'x' * (200 << 20)", "MemoryError"),
        "family": (children.format(3, "b'x' * (60 << 20)", 20), "cap of 128 MiB of memory"),
        "mapper": (
            "import mmap; held = mmap.mmap(-1, 200 << 20); held[::4096] = bytes(51200); time.sleep(20)",
            "cap of 128 MiB of memory",
        ),
        "breeder": (children.format(50, "0", 20), "cap of 6 processes"),
        "writer": ("with open('/tmp/x', 'wb') as f: f.write(bytes(3 << 20))", "No space left|scratch folder"),
        "sharer": ("open('/dev/shm/x', 'wb', 0).write(bytes(3 << 20)); time.sleep(20)", "holds 2 MiB"),
        "litterer": ("[os.mkdir(f'/tmp/{n}') for n in range(10_001)]; time.sleep(20)", "10,000 files"),
    }
    for name, (act, _) in bots.items():
        write_bot(tmp_path / f"{name}.py", act)
    # Its memory is counted once, though five processes share it. Nor can it stop the one that counts.
    modest = """
        assert os.getuid() and os.getppid() == 1
        try: os.kill(1, 9)
        except PermissionError: pass
        held = b'x' * (40 << 20)
        open('/tmp/x', 'wb').write(bytes(1 << 20))
    """
    write_bot(
        tmp_path / "modest.py", top=textwrap.dedent(modest) + textwrap.dedent(children.format(4, "0", 0.3))
    )
    caps = "--sandbox", "--sandbox-memory", "128", "--sandbox-processes", "6", "--sandbox-scratch", "2"
    result = play(arbiter, "modest.py", *(f"{name}.py" for name in bots), flags=caps)
    faults = faults_of(result)
    assert faults.keys() == {f"{name}.py" for name in bots}
    for name, (_, fault) in bots.items():
        assert re.search(fault, faults[f"{name}.py"])
    assert shlex.join(caps) in result["faults"][0]["examples"][0]["reproduce"]


def test_each_kind_of_bot_gets_its_own_files_and_a_fresh_deal_for_every_match(arbiter, tmp_path):
    holds = "assert sorted(str(f) for f in __import__('pathlib').Path().rglob('*') if f.is_file()) == {}\n"
    for folder in "class", "team", "data":
        (tmp_path / folder).mkdir()
    write_bot(tmp_path / "class/ann.py", top=holds.format(["ann.py"]) + "import arbiter_client")
    write_bot(tmp_path / "team/bot.py", top=holds.format(["team/__init__.py", "team/bot.py"]))
    for name in "team/__init__.py", "class/net.bin", "class/unnamed", "data/book":
        (tmp_path / name).write_text("")
    opens = "import sys; open(sys.argv[1].partition('=')[2]); open(sys.argv[2] + '/book')\n"
    write_program(
        tmp_path / "class/run", holds.format(["class/net.bin", "class/run", "data/book"]) + opens + FIRST_MOVE
    )
    # Files from the current folder are not imported outside the sandbox, whatever their names.
    for name in "pickle", "signal", "selectors":
        (tmp_path / f"{name}.py").write_text(f"open('{tmp_path}/escaped', 'w')")
    (tmp_path / "team/__init__.py").write_text("import os; assert os.getcwd() == '/bot'")
    bots = (
        f"{tmp_path}/class/ann.py:Bot()",
        "team.bot:Bot",
        f"stdio:class/run --net={tmp_path}/class/net.bin data",
    )
    result = play(arbiter, *bots, flags=("--sandbox", "--matches", "2"), umask=0o077)
    assert (faults_of(result), result["matches"], result["duplicate_matches"]) == ({}, 6, 0)
    assert not (tmp_path / "escaped").exists()


def test_no_process_of_a_bot_outlives_a_killed_run(tmp_path):
    write_bot(tmp_path / "lingers.py", "subprocess.Popen(['setsid', 'sleep', '60']); time.sleep(60)")
    command = [
        *ARBITER,
        "tournament",
        "--bot",
        "lingers.py",
        "--bot",
        "random",
        "--sandbox",
        "--workers",
        "1",
    ]
    with subprocess.Popen(
        [*command, "--decision-time", "60"], env=os.environ | {"TMPDIR": str(tmp_path)}
    ) as started:

        def family():
            found = psutil.Process(started.pid).children(recursive=True)
            with suppress(psutil.NoSuchProcess):
                return any(each.name() == "sleep" for each in found) and found

        try:
            processes = wait_for(family)
        finally:
            started.kill()
    wait_for(lambda: not any(map(alive, processes)), 20)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--bot bot.py --in-process", "cannot protect a run with --in-process"),
        ("--bot bot.py --system gauntlet --same-deals", "cannot protect a run with --same-deals"),
        ("--bot bot.py --duplicate", "cannot protect a run with --duplicate"),
        ("--bot bot.py --dask tcp://127.0.0.1:1", "cannot protect a run with --dask"),
        ("--bot ./run", "cannot protect a run with a gRPC command"),
        ("--bot bot.py --no-sandbox --sandbox-memory 100", "caps need --sandbox"),
        ("--bot link.py", "'link.py' is a symbolic link"),
        ("--bot linked/inner.py", "linked is a symbolic link"),
        ("--bot 'stdio:./run data'", "'data/link' is a symbolic link"),
        ("--bot 'stdio:./run data' --bot data/inner.py", "data would let it read"),
        ("--bot 'stdio:./run data' --out data/out", "out/tournament.db"),
        (f"--bot bot.py --out {ROOT}/arbiter/out", "cannot hide"),
    ],
)
def test_what_cannot_be_protected_is_refused_before_any_bot_runs(tmp_path, arguments, cause):
    (tmp_path / "data").mkdir()
    marks = f"open('{tmp_path}/ran', 'w')"
    for name in "bot.py", "data/inner.py":
        write_bot(tmp_path / name, top=marks)
    write_program(tmp_path / "run", marks)
    for link, target in ("link.py", "bot.py"), ("linked", "data"), ("data/link", "bot.py"):
        (tmp_path / link).symlink_to(tmp_path / target)
    ran = run("tournament", "--sandbox", "--bot", "random", *shlex.split(arguments))
    assert ran.exit_code != 0 and cause in ran.stderr
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("bwrap", "cause"),
    [("", "apt install bubblewrap"), ("exit('bwrap: no namespaces')", "bwrap: no namespaces")],
)
def test_where_the_sandbox_cannot_start_the_run_stops_and_says_why(tmp_path, bwrap, cause):
    if bwrap:
        write_program(tmp_path / "bin/bwrap", bwrap)
    bot = write_bot(tmp_path / "bot.py", top=f"open('{tmp_path}/ran', 'w')")
    ran = run("tournament", "--sandbox", "--bot", bot, "--bot", "random", PATH=str(tmp_path / "bin"))
    assert ran.exit_code == 1 and "the sandbox cannot start" in ran.stderr and cause in ran.stderr
    assert not (tmp_path / "ran").exists()
