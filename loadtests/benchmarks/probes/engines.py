"""Our engines' loops. Only a seat's moves count as Color Clash actions; the deal is work on top."""

from typing import Final

from timing import print_rate

from arbiter.core.randomness import Rng, seed_from_text
from arbiter.games.clash import CLASH
from arbiter.games.clash.bots.random import RandomBot
from arbiter.games.clash.combat.fighter import Fighter
from arbiter.games.clash.combat.line_up import field_deck
from arbiter.games.clash.combat.odds import Series
from arbiter.games.color_clash import COLOR_CLASH, Settings
from arbiter_client import new_state
from arbiter_client.color_clash import State

MATCHES_AT_A_TIME: Final = 100
BATTLES_AT_A_TIME: Final = 500
PLAYOUTS_AT_A_TIME: Final = 100


def color_clash(number: int) -> int:
    """As the peer's loop: Python starts each match from a new seed, and the engine deals and plays it."""
    settings, rng, actions = Settings(), Rng(seed_from_text(str(number))), 0
    for match in range(MATCHES_AT_A_TIME):
        position = COLOR_CLASH.start(settings, 2, seed_from_text(f"{number}/{match}"), [])
        State(position).play_out("random", rng)
        actions += position.actions
    return actions


def playouts(number: int) -> int:
    view, actions = new_state("color-clash", seed=number).view(0), 0
    sample = view.sample(view.rng)
    for _ in range(PLAYOUTS_AT_A_TIME):
        state = sample.copy()
        state.play_out("random", view.rng)
        actions += state.position.actions
    return actions


def odds(number: int) -> int:
    a, b = _random_line_up(f"{number}/a"), _random_line_up(f"{number}/b")
    return Series(a, b, str(number), BATTLES_AT_A_TIME).fight().swings


def _random_line_up(seed: str) -> list[Fighter]:
    view = CLASH.start(CLASH.load_settings({}), 2, seed_from_text(seed), []).view(0)
    view.rng = Rng(seed_from_text(seed))
    return field_deck(RandomBot().act(view), view.catalog)


if __name__ == "__main__":
    print_rate({"color-clash": color_clash, "playouts": playouts, "clash": odds})
