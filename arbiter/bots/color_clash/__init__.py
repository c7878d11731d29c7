"""The house bots for Color Clash."""

from arbiter.bots.color_clash.random import RandomBot
from arbiter.bots.color_clash.search import Search
from arbiter.bots.color_clash.strategist import Strategist
from arbiter.core.game import HouseBot

BOTS: dict[str, HouseBot] = {
    "random": HouseBot(RandomBot, reads_history=False),
    "strategist": HouseBot(Strategist, reads_history=False),
    "search": HouseBot(Search, slow=True),
}
