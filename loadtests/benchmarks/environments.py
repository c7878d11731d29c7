"""Installs our compiled wheel and each peer apart, under out/bench. Each is redone only when it changes."""

import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Final

import click

ROOT: Final = Path(__file__).resolve().parents[2]
OUT: Final = ROOT / "out" / "bench"
OPEN_SPIEL: Final = "open-spiel==2.0.2"
RLCARD: Final = "rlcard==1.2.0"

_WHEEL_SOURCES: Final = (
    *("arbiter", "clients/python", "protos", "LICENSE", "MANIFEST.in", "README.md"),
    *("pyproject.toml", "requirements.lock", "setup.py"),
)


@cache
def ours() -> Path:
    """The bin folder of an environment with the wheel in it."""
    files = _files(_WHEEL_SOURCES)

    def install(folder: Path) -> None:
        # From a copy, since a build leaves its work beside the source.
        source = folder / "source"
        shutil.rmtree(source, ignore_errors=True)
        for file in files:
            copy = source / file.relative_to(ROOT)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)
        _run(sys.executable, "-m", "build", "--wheel", source)
        [wheel] = source.glob("dist/*.whl")
        _pip(folder, "--constraint", ROOT / "requirements.lock", f"{wheel}[rl]")
        _pip(folder, "--force-reinstall", "--no-deps", wheel)

    folder = _installed("arbiter", files, install)
    if not any(folder.glob("lib/*/site-packages/arbiter/match/referee.*.so")):
        (folder / "stamp").unlink()
        raise click.ClickException("the wheel is not compiled: install a C compiler and Python's headers")
    return folder / "bin"


@cache
def python_peer(requirement: str) -> Path:
    """The interpreter of an environment with that peer in it."""
    folder = _installed(requirement.replace("==", "-"), [], lambda folder: _pip(folder, requirement))
    return folder / "bin" / "python"


@cache
def boardgame_io() -> Path:
    """The folder with our game for boardgame.io, and its packages."""
    if not shutil.which("npm"):
        raise click.ClickException("boardgame.io needs Node.js 18 or later, with npm")
    files = _files(["loadtests/benchmarks/boardgame_io"])

    def install(folder: Path) -> None:
        for file in files:
            shutil.copy(file, folder)
        _run("npm", "ci", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund")

    return _installed("boardgame.io", files, install)


def _installed(name: str, sources: Sequence[Path], install: Callable[[Path], None]) -> Path:
    folder = OUT / name
    stamp, digest = folder / "stamp", sha256(b"\0".join(file.read_bytes() for file in sources)).hexdigest()
    if not stamp.exists() or stamp.read_text() != digest:
        click.echo(f"Installing {name} in {folder}", err=True)
        folder.mkdir(parents=True, exist_ok=True)
        stamp.unlink(missing_ok=True)
        install(folder)
        stamp.write_text(digest)
    return folder


def _files(names: Sequence[str]) -> list[Path]:
    paths = [path for name in names for path in (ROOT / name, *(ROOT / name).rglob("*"))]
    return sorted(path for path in paths if path.is_file() and "__pycache__" not in path.parts)


def _pip(folder: Path, *arguments: str | Path) -> None:
    if not (folder / "bin" / "pip").exists():
        _run(sys.executable, "-m", "venv", folder)
    _run(folder / "bin" / "pip", "install", *arguments)


def _run(*command: str | Path) -> None:
    done = subprocess.run(command, capture_output=True, text=True, cwd=OUT)
    if done.returncode:
        raise click.ClickException(f"{' '.join(map(str, command))} failed:\n{done.stdout}{done.stderr}")
