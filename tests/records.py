"""Records of seeded matches between house bots."""

import json
import re

from arbiter.bots import HOUSE_BOTS
from arbiter.core.randomness import seed_from_text
from arbiter.games import GAMES
from arbiter.match.act import Act
from arbiter.match.header import Header, Seat, Setup
from arbiter.match.record import record_of
from arbiter.match.referee import Referee
from arbiter.wire.record import message_from_json, read_record


def played(game="color-clash", names=("ann", "bo"), seed="replay", then=None, after=0):
    """The record of a match between `random` bots, which the input `then` cuts short after some actions."""
    setup = Setup(GAMES[game], GAMES[game].load_settings({}))
    referee = Referee(Header("t1m1", setup, tuple(map(Seat, names)), seed_from_text(seed)))
    bot = HOUSE_BOTS[game]["random"].make()
    while referee.result is None:
        seat = referee.to_act[0]
        action = Act(seat, referee.decision, bot.act(referee.bot_view(seat)))
        referee.play([then if then and len(referee.inputs) == after else action])
    return record_of(referee)


def record_from_json(data):
    return read_record(message_from_json(data))


def page_data(html):
    """What a replay's page holds of its match."""
    return json.loads(re.search(r'id="replay">(.*)<', html)[1])
