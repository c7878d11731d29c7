"""Clash's house bots."""

from arbiter.core.game import HouseBot
from arbiter.games.clash.bots.random import RandomBot
from arbiter.games.clash.bots.search import SearchBot
from arbiter.games.clash.bots.strategist import StrategistBot

BOTS: dict[str, HouseBot] = {
    "random": HouseBot(RandomBot),
    "strategist": HouseBot(StrategistBot),
    "search": HouseBot(SearchBot, slow=True),
}
