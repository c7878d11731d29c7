"""Builds the sdist and the wheel from a copy of the checkout, and tries them in a new environment.

It needs a C compiler and a package index. Any arguments are for pytest, in place of the usual test folders.
"""

import ast
import os
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TESTS = ["tests/core", "tests/games", "tests/match", "tests/bots", "tests/analysis", "tests/wire"]
# The path of a move is compiled too.
TESTS += [
    "tests/rpc/services",
    "tests/rpc/web",
    "tests/rpc/test_heartbeats.py",
    "tests/runtime/driving/test_clocks.py",
]
TESTS += [
    "tests/store/test_matches.py",
    "tests/rpc/test_access.py",
    "tests/rpc/test_limits.py::test_play_streams_that_were_sent_huge_batches_keep_none_of_them",
]
TESTS += ["tests/rpc/test_secrecy.py", "tests/runtime/lobby/test_match_factory.py"]
# So are a tournament's worker, and the base class of an interpreted game's position.
TESTS += [
    "tests/offline/test_runner.py",
    "tests/entrants/python/test_own_process.py",
    "tests/test_third_game.py",
]
TEST_TOOLS = [
    "cryptography",
    "hypothesis",
    "psutil",
    "psycopg[binary]",
    "pytest",
    "pytest-asyncio",
    "pytest-timeout",
    "wsproto",
]
# Each folder of the checkout that the wheel carries whole, and its place there.
SHIPPED = {
    "arbiter": "arbiter",
    "clients/python/arbiter_client": "arbiter_client",
    "protos": "arbiter/protos",
}
NOT_COPIED = [
    ".git",
    ".venv",
    ".*_cache",
    "__pycache__",
    "*.egg-info",
    "node_modules",
    "build",
    "dist",
    "out",
]
STEP_SECONDS = 900


def run(*command: str | Path, cwd: Path, **variables: str) -> str:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | variables
    done = subprocess.run(
        command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=STEP_SECONDS
    )
    if done.returncode:
        sys.exit(f"{done.stdout[-8000:]}{done.stderr[-8000:]}\nFailed: {' '.join(map(str, command))}")
    return done.stdout


def expect(holds: bool, claim: str, found: object = "") -> None:
    if not holds:
        sys.exit(f"Not so: {claim}. {found}")
    print(f"ok: {claim}", flush=True)


def compiled_modules() -> list[str]:
    for statement in ast.parse((ROOT / "setup.py").read_text()).body:
        if isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]) == "COMPILED":
            return [path.removesuffix(".py").replace("/", ".") for path in ast.literal_eval(statement.value)]
    sys.exit("setup.py has no COMPILED list")


def check_files(wheel: Path, source: Path) -> None:
    wanted = {
        Path(place, file.relative_to(source / folder)).as_posix()
        for folder, place in SHIPPED.items()
        for file in (source / folder).rglob("*")
        if file.is_file()
    }
    with zipfile.ZipFile(wheel) as archive:
        missing = sorted(wanted - set(archive.namelist()))
    expect(not missing, f"the wheel holds all {len(wanted)} source, stub, proto and data files", missing)


def check_compiled(python: Path, venv: Path, cwd: Path) -> None:
    modules = compiled_modules()
    script = "import importlib, sys\nfor name in sys.argv[1:]: print(importlib.import_module(name).__file__)"
    files = map(Path, run(python, "-c", script, *modules, cwd=cwd).splitlines())
    wrong = [file for file in files if file.suffix == ".py" or not file.is_relative_to(venv)]
    expect(not wrong, f"all {len(modules)} listed modules load compiled, from the new environment", wrong)


def check(scratch: Path, tests: list[str]) -> None:
    source, bare, dist, venv = (scratch / name for name in ("source", "bare", "dist", "venv"))
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(*NOT_COPIED))
    # The tests run from a copy that has no packages of its own, so they can only import the installed ones.
    shutil.copytree(source, bare)
    shutil.rmtree(bare / "arbiter")
    shutil.rmtree(bare / "clients/python/arbiter_client")

    # This builds the wheel from the sdist, so whatever the wheel holds, the sdist holds too.
    run(sys.executable, "-m", "build", "--outdir", dist, source, cwd=scratch)
    (wheel,), (sdist,) = dist.glob("*.whl"), dist.glob("*.tar.gz")
    check_files(wheel, source)

    run(sys.executable, "-m", "venv", venv, cwd=scratch)
    python, arbiter = venv / "bin/python", venv / "bin/arbiter"
    install: list[str | Path] = [python, "-m", "pip", "install", "--no-compile"]
    run(*install, "--constraint", source / "requirements.lock", wheel, *TEST_TOOLS, cwd=scratch)
    check_compiled(python, venv, bare)
    expect("(compiled)" in run(arbiter, "--version", cwd=bare), "--version says compiled")
    expect("verified" in run(arbiter, "demo", cwd=scratch).lower(), "the demo plays and verifies its matches")
    report = run(python, "-m", "pytest", "-q", "-m", "not patches_compiled_code", *tests, cwd=bare)
    print(f"ok: compiled, {report.splitlines()[-1]}", flush=True)
    compiled = run(python, "tests/games/digests.py", cwd=bare, PYTHONHASHSEED="1")

    # With no cache, pip cannot hand back a wheel that it compiled earlier.
    run(
        *install,
        "--force-reinstall",
        "--no-deps",
        "--no-cache-dir",
        sdist,
        cwd=scratch,
        CC="no-such-compiler",
    )
    expect(
        "(interpreted)" in run(arbiter, "--version", cwd=bare), "with no C compiler it installs, interpreted"
    )
    interpreted = run(python, "tests/games/digests.py", cwd=bare, PYTHONHASHSEED="2")
    matches = len(compiled.splitlines())
    expect(matches > 0 and compiled == interpreted, f"{matches} matches have the same digests both ways")

    run(*install, "--force-reinstall", "--no-deps", "--editable", source, cwd=scratch)
    built = [*source.rglob("*.so"), *source.rglob("*.pyd")]
    expect(not built, "an editable install compiles nothing", built)


def main() -> None:
    started = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        check(Path(scratch).resolve(), sys.argv[1:] or TESTS)
    print(f"The wheel is good ({time.monotonic() - started:.0f} s).")


if __name__ == "__main__":
    main()
