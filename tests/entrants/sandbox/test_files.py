import os

import pytest

from arbiter.entrants.misconduct import Misconduct
from arbiter.entrants.sandbox import files
from arbiter.entrants.sandbox.files import copy_files


@pytest.fixture
def bot(tmp_path):
    (tmp_path / "ann/data").mkdir(parents=True)
    (tmp_path / "ann/run").write_text("one")
    (tmp_path / "ann/data/weights").write_text("two")
    return tmp_path / "ann"


def test_a_copy_keeps_contents_and_executable_bits_and_leaves_out_litter(bot, tmp_path):
    (bot / "run").chmod(0o700)
    digest = copy_files(bot, tmp_path / "before")
    (bot / "__pycache__").mkdir()
    (bot / ".venv").symlink_to(tmp_path)
    (bot / "env").mkdir()
    (bot / "env/python").symlink_to("/bin/sh")
    for name in ("env/pyvenv.cfg", "Thumbs.db", "run~", "data/desktop.ini"):
        (bot / name).touch()
    copy = tmp_path / "after"
    assert copy_files(bot, copy) == digest
    assert sorted(path.name for path in copy.rglob("*")) == ["data", "run", "weights"]
    assert (copy / "data/weights").read_text() == "two" and os.access(copy / "run", os.X_OK)


@pytest.mark.parametrize(
    "change",
    [
        lambda bot: (bot / "data/weights").write_text("too"),
        lambda bot: (bot / "data/weights").rename(bot / "weights"),
        lambda bot: (bot / "run").chmod(0o755),
        lambda bot: (bot / "empty").touch(),
    ],
)
def test_any_change_of_content_changes_the_digest(bot, tmp_path, change):
    before = copy_files(bot, tmp_path / "before")
    change(bot)
    assert copy_files(bot, tmp_path / "after") != before


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda bot: (bot / "data/link").symlink_to(bot / "run"), "'ann/data/link' is a symbolic link"),
        (lambda bot: (bot / "up").symlink_to(bot.parent), "'ann/up' is a symbolic link"),
        (lambda bot: os.mkfifo(bot / "pipe"), "'ann/pipe' is neither a plain file nor a folder"),
        (lambda bot: (bot / "big").write_bytes(bytes(1 << 20)), "'ann' is over 1 MiB"),
        (lambda bot: [(bot / str(n)).touch() for n in range(28)], "'ann' holds over 30 files"),
        (lambda bot: (bot / ("a/" * 20)).mkdir(parents=True), "'ann' has folders over 20 deep"),
        (lambda bot: bot.joinpath(*["a" * 250] * 4).mkdir(parents=True), "path of over 1,000 bytes"),
        (lambda bot: bot.rename(bot.with_name("gone")), "'ann' cannot be read: No such file"),
    ],
)
def test_what_cannot_be_copied_safely_is_refused_by_name(bot, tmp_path, monkeypatch, spoil, message):
    monkeypatch.setattr(files, "MAX_BOT_BYTES", 1 << 20)
    monkeypatch.setattr(files, "MAX_BOT_FILES", 30)
    spoil(bot)
    with pytest.raises(Misconduct, match=message) as raised:
        copy_files(bot, tmp_path / "copy")
    assert "ann" not in raised.value.public.replace("cannot", "")
