"""The house bots, by game and name."""

from arbiter.bots.clash import BOTS as CLASH_BOTS
from arbiter.bots.color_clash import BOTS as COLOR_CLASH_BOTS
from arbiter.core.errors import ArbiterError
from arbiter.core.game import AnyBot, HouseBot

HOUSE_BOTS: dict[str, dict[str, HouseBot]] = {"color-clash": COLOR_CLASH_BOTS, "clash": CLASH_BOTS}


def house_bot(game: str, name: str) -> AnyBot:
    """A new house bot, such as `house_bot("color-clash", "strategist")`. Its `act` takes any bot's view."""
    if game not in HOUSE_BOTS:
        message = f"the games are {' and '.join(HOUSE_BOTS)}, not {game!r}"
        raise ArbiterError("INVALID_ARGUMENT", "INVALID_SETTINGS", message)
    if name not in HOUSE_BOTS[game]:
        message = f"the house bots are {', '.join(HOUSE_BOTS[game])}, not {name!r}"
        raise ArbiterError("INVALID_ARGUMENT", "UNKNOWN_HOUSE_BOT", message)
    return HOUSE_BOTS[game][name].make()
