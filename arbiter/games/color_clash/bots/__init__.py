"""The house bots for Color Clash."""

from arbiter.core.game import HouseBot
from arbiter.games.color_clash.bots.random import RandomBot
from arbiter.games.color_clash.bots.search import Search
from arbiter.games.color_clash.bots.strategist import Strategist

BOTS: dict[str, HouseBot] = {
    "random": HouseBot(RandomBot, reads_history=False),
    "strategist": HouseBot(Strategist, reads_history=False),
    "search": HouseBot(Search, slow=True),
}
