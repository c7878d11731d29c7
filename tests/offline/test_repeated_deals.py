from arbiter.core.log import log_of
from arbiter.games.color_clash import COLOR_CLASH, Settings
from arbiter.offline.repeated_deals import RepeatedDeals


def log_of_match(game, seed, seats, hands_to_win):
    position = game.start(Settings(hands_to_win), seats, bytes([seed] * 32), events := [])
    while position.to_act:
        position.make(position.legal_moves()[0])
    return log_of(events)


def test_a_repeated_deal_plays_as_a_fresh_one_does():
    game = RepeatedDeals()
    for terms in (1, 2, 1), (1, 2, 1), (1, 3, 1), (1, 3, 3), (1, 3, 3), (2, 3, 3):
        assert log_of_match(game, *terms) == log_of_match(COLOR_CLASH, *terms)
