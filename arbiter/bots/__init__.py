"""The house bots, by game and name."""

from arbiter.core.errors import ArbiterError
from arbiter.core.game import AnyBot, HouseBot, make_house_bot
from arbiter.games.clash.bots import BOTS as CLASH_BOTS
from arbiter.games.color_clash.bots import BOTS as COLOR_CLASH_BOTS

HOUSE_BOTS: dict[str, dict[str, HouseBot]] = {"color-clash": COLOR_CLASH_BOTS, "clash": CLASH_BOTS}


def house_bot(game: str, name: str) -> AnyBot:
    """A new house bot, such as `house_bot("color-clash", "strategist")`. Its `act` takes any bot's view."""
    if game not in HOUSE_BOTS:
        message = f"the games are {' and '.join(HOUSE_BOTS)}, not {game!r}"
        raise ArbiterError("INVALID_ARGUMENT", "INVALID_SETTINGS", message)
    return make_house_bot(HOUSE_BOTS[game], name)
