from base64 import b64decode

from arbiter.reports.replay.page import replay_html
from arbiter.v1.match_pb2 import Match
from tests.records import page_data, played


def test_a_bot_that_is_named_by_its_path_keeps_only_its_last_folder():
    page = replay_html(played(names=("/home/ann/v1/bot.py", "v2/bot.py", "ann/")), {"Back": "index.html"})
    match = Match.FromString(b64decode(page_data(page)["match"]))
    assert [seat.name for seat in match.seats] == ["v1/bot.py", "v2/bot.py", "ann/"]
