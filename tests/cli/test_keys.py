import pytest

from arbiter.cli.options.key_file import read_operator_keys, read_secrets
from arbiter_client import ArbiterError, BlockingClient
from tests.client.commands import run
from tests.servers import OPERATOR_KEY, free_port


def test_new_operator_makes_a_private_file_and_prints_no_key(tmp_path):
    file = tmp_path / "keys"
    printed = run("keys", "new-operator", file).output + run("keys", "new-operator", file).output
    first, second = read_operator_keys(file)
    assert first != second and first not in printed and second not in printed
    assert file.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("old", ["# no key yet", "an-older-key-with-no-line-end"])
def test_new_operator_keeps_what_the_file_holds_and_its_mode(tmp_path, old):
    file = tmp_path / "keys"
    file.write_text(old)
    file.chmod(0o644)
    assert run("keys", "new-operator", file).exit_code == 0
    assert file.read_text().splitlines() == [old, [*read_operator_keys(file)][-1]]
    assert file.stat().st_mode & 0o777 == 0o644


@pytest.mark.parametrize("old", [b"Dear diary\n", "x".encode("utf-16") * 30, b"#" * 65_536], ids=len)
def test_new_operator_leaves_any_other_file_alone(tmp_path, old):
    file = tmp_path / "other"
    file.write_bytes(old)
    mode = file.stat().st_mode
    ran = run("keys", "new-operator", file)
    assert ran.exit_code == 1 and str(file) in ran.stderr
    assert (file.read_bytes(), file.stat().st_mode) == (old, mode)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_servers_file_of_keys_also_serves_as_a_key_file(tmp_path, encoding):
    file = tmp_path / "keys"
    file.write_text(f"# ann\r\n\r\n{OPERATOR_KEY}  # since May\r\n", encoding=encoding)
    assert read_secrets(file) == list(read_operator_keys(file)) == [OPERATOR_KEY]
    assert run("keys", "new-operator", file).exit_code == 0
    assert read_secrets(file)[:-1] == [OPERATOR_KEY]


def test_a_key_may_have_a_name_which_a_client_leaves_out(tmp_path):
    file = tmp_path / "keys"
    file.write_text(f"  caf\u0065\u0301 shop :{OPERATOR_KEY} # old: one\n")
    run("keys", "new-operator", file, "--name", "caf\u00e9 shop")
    run("keys", "new-operator", file)
    assert list(read_operator_keys(file).values()) == ["caf\u00e9 shop", "caf\u00e9 shop", ""]
    assert read_secrets(file) == list(read_operator_keys(file))
    assert "no : or #" in run("keys", "new-operator", file, "--name", "a#b").stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("shop:", "an operator key has 24"),
        (f"{OPERATOR_KEY}: shop", "an operator key has 24"),
        (f"a: b: {OPERATOR_KEY}x", "a key's name has"),
        (f"shop: {OPERATOR_KEY}", "under another name"),
    ],
)
def test_a_bad_line_of_keys_is_named_and_never_quoted(tmp_path, line, message):
    (file := tmp_path / "keys").write_text(f"{OPERATOR_KEY}\n{line}\n")
    error = run("keys", "new-operator", file).stderr
    assert "line 2" in error and message in error and OPERATOR_KEY not in error


def test_an_operator_issues_lists_and_revokes_keys(start_process, tmp_path, monkeypatch):
    file = tmp_path / "keys"
    run("keys", "new-operator", file)
    address = start_process("--operator-keys", file).address
    monkeypatch.setenv("ARBITER_ADDRESS", address)
    monkeypatch.setattr("arbiter.cli.keys._PAGE_SIZE", 2)
    assert "TOKEN_REQUIRED" in run("keys", "issue", "ann").stderr
    monkeypatch.setenv("ARBITER_KEY_FILE", str(file))
    assert "There are no players" in run("keys", "list").stderr

    keys = [run("keys", "issue", name).stdout.strip() for name in ("ann", "bo", "cy the bot")]
    rows = [line.split(maxsplit=3) for line in run("keys", "list").stdout.splitlines()]
    assert [(row[1], row[3]) for row in rows] == [("active", name) for name in ("cy the bot", "bo", "ann")]
    with BlockingClient(address, key=keys[0]) as ann:
        assert not ann.call("ListMyMatches").matches
        assert run("keys", "revoke", rows[2][0]).stdout.split()[:2] == [rows[2][0], "revoked"]
        with pytest.raises(ArbiterError, match="WRONG_TOKEN"):
            ann.call("ListMyMatches")

    assert "PLAYER_NOT_FOUND" in run("keys", "revoke", "nobody").stderr
    assert "control character" in run("keys", "issue", "two\nlines").stderr
    assert "OPERATOR_ONLY" in run("keys", "list", ARBITER_KEY_FILE=None, ARBITER_KEY=keys[1]).stderr


def test_an_operator_adds_and_revokes_one_key_and_renames_and_deletes_its_player(start_process, monkeypatch):
    monkeypatch.setenv("ARBITER_ADDRESS", address := start_process().address)
    first = run("keys", "issue", "ann", "--external-id", "ann@example.com").stdout.strip()
    player_id = run("keys", "show", "--external-id", "ann@example.com").stdout.split()[0]
    second = run("keys", "add", player_id, "--lifetime", "30d").stdout.strip()
    _, external_id, newer, older = run("keys", "show", player_id).stdout.splitlines()
    assert external_id == "external id ann@example.com" and older.endswith("never") and newer.endswith("Z")

    assert "KEY_NOT_FOUND" in run("keys", "revoke", player_id, "--key-id", "").stderr
    assert run("keys", "revoke", player_id, "--key-id", older.split()[1]).exit_code == 0
    assert run("keys", "rename", player_id, "Ann B").stdout.endswith("  Ann B\n")
    assert "WRONG_TOKEN" in run("keys", "list", ARBITER_KEY=first).stderr
    with BlockingClient(address, key=second) as ann:
        assert ann.get_player(player_id).name == "Ann B"

    assert run("keys", "delete", player_id).exit_code == 0
    assert "PLAYER_NOT_FOUND" in run("keys", "show", player_id).stderr
    assert "either PLAYER_ID or --external-id" in run("keys", "show").stderr


def test_a_server_that_is_not_there_is_one_line():
    ran = run("keys", "list", "--address", f"127.0.0.1:{free_port()}", "--retry-time", "0s")
    [line] = ran.stderr.splitlines()
    assert ran.exit_code == 1 and "UNREACHABLE" in line
