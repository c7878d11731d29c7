"""The house bots, by game and name."""

from arbiter.bots.clash import BOTS as CLASH_BOTS
from arbiter.bots.color_clash import BOTS as COLOR_CLASH_BOTS
from arbiter.core.game import HouseBot

HOUSE_BOTS: dict[str, dict[str, HouseBot]] = {"color-clash": COLOR_CLASH_BOTS, "clash": CLASH_BOTS}
