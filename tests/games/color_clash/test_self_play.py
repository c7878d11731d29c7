from arbiter.games.color_clash.self_play import self_play


def test_self_play_repeats_for_a_seed_and_takes_about_seventy_actions_a_match():
    actions = self_play(bytes(32), 200)
    assert actions == self_play(bytes(32), 200) != self_play(bytes([1] * 32), 200)
    assert 55 < actions / 200 < 85
