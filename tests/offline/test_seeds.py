import pytest

from arbiter.offline.seeds import new_seed, private_seed


@pytest.mark.parametrize(
    "typed", ["1", "the spring final of the chess club", "0" * 32, "0123456789abcdef" * 2]
)
def test_a_typed_seed_deals_the_same_only_for_the_same_user_and_bots(typed, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "one"))
    seed = private_seed(typed, "bots")
    assert typed != seed == private_seed(typed, "bots") != private_seed(typed, "changed bots")
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another"))
    assert private_seed(typed, "bots") != seed == private_seed(seed, "bots")
    assert (tmp_path / "one/arbiter").stat().st_mode & 0o077 == 0


def test_a_drawn_seed_is_used_as_it_is():
    assert all(private_seed(seed := new_seed(), "") == seed for _ in range(1000))


def test_a_typed_seed_is_still_hidden_where_no_key_can_be_kept(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "file"))
    assert private_seed("1", "") != private_seed("1", "")
