import pytest

from tests.offline.runs import result_of, row_of, write_bot


@pytest.mark.parametrize("where", [(), ("--in-process",)])
def test_a_tournaments_bot_can_sample_and_knows_its_time(tmp_path, where):
    act = """
        assert view.time_left_ms == 45_000
        state = view.sample(view.rng)
        assert state.view(view.seat) == view and state.play_out("strategist") in (0, 1)
    """
    bot = write_bot(tmp_path / "sampler.py", act)
    options = "--bot", bot, "--bot", "random", "--matches", 2, "--workers", 1, "--decision-time", 45
    result = result_of(*options, *where, cwd=tmp_path)
    assert (result["faults"], row_of(result, bot)["matches"]) == ([], 2)
