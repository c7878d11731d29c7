"""Clash's house bots."""

from arbiter.bots.clash.random import RandomBot
from arbiter.bots.clash.search import SearchBot
from arbiter.bots.clash.strategist import StrategistBot
from arbiter.core.game import HouseBot

BOTS: dict[str, HouseBot] = {
    "random": HouseBot(RandomBot),
    "strategist": HouseBot(StrategistBot),
    "search": HouseBot(SearchBot, slow=True),
}
