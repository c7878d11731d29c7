"""Entries as people send them."""

import io
import os
import stat
from pathlib import Path
from zipfile import ZIP_BZIP2, ZIP_DEFLATED, ZipFile, ZipInfo

import pytest

from arbiter.entrants.misconduct import Misconduct
from arbiter.entrants.sandbox import files, zips
from arbiter.entrants.unpacking import unpack


def zipped(*names, content=b"x", method=ZIP_DEFLATED):
    packed = io.BytesIO()
    with ZipFile(packed, "w", method) as archive:
        for name in names:
            archive.writestr(name, content)
    return packed.getvalue()


def link(name):
    member = ZipInfo(name)
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


def unpacked(folder, entry):
    """`entry` is a zip's bytes, or the names of empty files, or files by name."""
    entry = {"ann.zip": entry} if isinstance(entry, bytes) else entry
    entry = dict.fromkeys(entry.split(), b"") if isinstance(entry, str) else entry
    for name, content in entry.items():
        (folder / "bots" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "bots" / name).write_bytes(content)
    (path,) = (folder / "bots").iterdir()
    return unpack("ann", path, folder / "own")


@pytest.mark.parametrize(
    ("entry", "source", "seen"),
    [
        ("ann/mybot/bot.py ann/mybot/old/bot.py ann/report.pdf", "bot.py", "bot.py old"),
        ("ann/Bot.PY ann/run ann/data.zip", "Bot.PY", "Bot.PY data.zip run"),
        ("ann/thrifty.py ann/notes.ipynb", "thrifty.py", "notes.ipynb thrifty.py"),
        ("ann/bot.py ann/pyvenv.cfg ann/lib/a.py ann/bin/python", "bot.py", "bot.py"),
        (zipped("bot.py", "net.bin"), "bot.py", "bot.py net.bin"),
        (zipped("a/", "a/b/run", "__MACOSX/a/b/run", "a/.DS_Store"), "./run", "run"),
        (zipped("ann\\bot.py", "ann\\data\\", "ann\\data\\net"), "bot.py", "bot.py data"),
        (zipped("./bot.py", "venv/pyvenv.cfg", link("venv/bin/python")), "bot.py", "bot.py"),
        (zipped("bot.py", "Zo__").replace(b"Zo__", "Zoë".encode()), "bot.py", "Zoë bot.py"),
        ({"ann/upload.ZIP": zipped("mine/bot.py"), "ann/comments.txt": b""}, "bot.py", "bot.py"),
    ],
    ids=lambda _: "",
)
def test_the_bot_is_found_however_it_is_wrapped(tmp_path, entry, source, seen):
    entrant, _ = unpacked(tmp_path, entry)
    assert (entrant.source, entrant.kind) == (source, "stdio" if source == "./run" else "python")
    assert sorted(path.name for path in Path(entrant.folder).iterdir()) == seen.split()
    assert entrant.kind == "python" or os.access(Path(entrant.folder, "run"), os.X_OK)


def test_a_zip_is_a_new_version_only_if_its_files_differ(tmp_path):
    packings = zipped("bot.py", "a"), zipped("a", ".git/b", "bot.py"), zipped("bot.py", "a", content=b"y")
    first, same, other = (unpacked(tmp_path / str(n), each)[1] for n, each in enumerate(packings))
    assert first == same != other


@pytest.mark.parametrize(
    ("entry", "advice"),
    [
        ("ann/run.sh ann/main.py", "named run, with no extension"),
        ("ann/run", "chmod +x run"),
        ("ann.js", "exec node bot.js"),
        ("ann/bot.js ann/node_modules/a/run ann/data.zip", "exec node bot.js"),
        ("ann/Bot.java ann/train.py", "nothing is compiled"),
        ("ann.ipynb", "notebook"),
        ("ann.py.txt", "second extension"),
        ("ann/main.py ann/cards.py", "no bot.py"),
        ("ann/v1/bot.py ann/v2/bot.py", "several bots"),
        ("ann/bot.exe", "Windows"),
        ("ann.rar", "send a zip"),
        ("ann.pdf", "holds no bot"),
        (zipped(), "holds no bot"),
        (zipped("inner.zip"), "a zip within a zip"),
        (b"not a zip", "is damaged"),
        (zipped("bot.py", content=b"hush" * 9)[:40] + zipped("bot.py")[40:], "is damaged"),
        (zipped("a" * 300), "is damaged"),
        (zipped("bot.py", method=ZIP_BZIP2), "unusual compression"),
        (zipped("bot.py", "../../hush"), "leads out"),
        (zipped("bot.py", "..\\hush"), "leads out"),
        (zipped("bot.py", "/hush"), "leads out"),
        (zipped("bot.py", "C:\\hush"), "leads out"),
        (zipped("bot.py", link("hush"), "hush/a"), "symbolic link"),
        (zipped("hush", "hush/a"), "two files of one name"),
        (zipped("bot.py", "a", content=bytes(600_000)), "over 1 MiB"),
        (zipped(*(f"{n}/a" for n in range(16))), "over 30 files"),
        (zipped("a/" * 20 + "bot.py"), "over 20 deep"),
        (zipped(*(f".git/{n}" for n in range(2000))), "too many files"),
    ],
    ids=lambda value: value if isinstance(value, str) else "zip",
)
def test_an_entry_that_cannot_play_is_told_what_to_change(tmp_path, monkeypatch, entry, advice):
    monkeypatch.setattr(files, "MAX_BOT_BYTES", 1 << 20)
    monkeypatch.setattr(files, "MAX_BOT_FILES", 30)
    monkeypatch.setattr(zips, "_MAX_LIST_BYTES", 100_000)
    with pytest.raises(Misconduct) as raised:
        unpacked(tmp_path, entry)
    assert advice in raised.value.public and advice in raised.value.detail
    assert "hush" not in raised.value.public
    assert {path.name for path in tmp_path.iterdir()} == {"bots", "own"}


def test_no_damage_to_a_zip_stops_a_run(tmp_path):
    whole, refused = zipped("ann/bot.py", content=b"pass\n" * 9), 0
    for place in range(len(whole)):
        try:
            unpacked(tmp_path / str(place), whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :])
        except Misconduct:
            refused += 1
    assert len(whole) / 3 < refused < len(whole)
