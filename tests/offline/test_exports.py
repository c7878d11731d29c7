import csv
import re
from collections import Counter

from tests.offline.runs import arbiter, result_of, row_of, write_bot
from tests.records import page_data


def test_a_folder_lists_every_match_and_its_report_links_replays_that_hold_no_traceback(tmp_path):
    moody = write_bot(tmp_path / "moody.py", "assert view.seat or len(view.hand) > 3, 'top secret'")
    bots = "--bot", f"+1={moody}", "--bot", "random", "--bot", "strategist"
    result = result_of(*bots, "--matches", 20, "--seed", "a", "--workers", 2, "--out", "out", cwd=tmp_path)
    out = tmp_path / "out"

    rows = list(csv.DictReader((out / "matches.csv").read_text().splitlines()))
    assert [row["match_key"] for row in rows] == [f"t{t}m{m}" for t in (1, 2, 3) for m in range(1, 21)]
    assert Counter(row["winner"] for row in rows) == Counter(
        {row["name"].replace("+", "'+"): row["wins"] for row in result["standings"]}
    )
    assert sum(int(row["actions"]) for row in rows) == result["actions"]
    forfeits = {row["match_key"] for row in rows if row["faults"] == "'+1: crash" and row["seat_0"] == "'+1"}
    assert len(forfeits) == row_of(result, "+1")["forfeits"] > 0

    table = (out / "report.html").read_text().partition('class="replays"')[2]
    [own] = [row for row in table.split("<tr>") if "+1" in row.partition("</th>")[0]]
    wins, losses, faults = (re.findall(r'href="replays/(\w+).html"', cell) for cell in own.split("<td>")[1:])
    winners = {row["match_key"]: row["winner"] for row in rows}
    assert {winners[key] == "'+1" for key in wins} == {winners[key] != "'+1" for key in losses} == {True}
    assert faults and set(faults) <= forfeits
    for link in re.findall(r'href="(replays/.*?)"', table):
        assert not re.search("top secret|moody", page := (out / link).read_text())
        assert page_data(page)["swings"] == []
    assert (out / "replays/replay.js").exists()


def test_a_replays_record_verifies_and_quotes_nothing_that_the_bot_said(tmp_path):
    bot = write_bot(tmp_path / "bot.py", "raise ValueError('a private ' + 'remark')")
    result_of("--bot", bot, "--bot", "random", "--matches", 2, "--workers", 1, "--out", "out", cwd=tmp_path)
    key, records = (
        (tmp_path / "out/public-key.txt").read_text().strip(),
        [*tmp_path.glob("out/replays/*.json")],
    )
    assert records and not [file for file in records if "remark" in file.read_text()]
    assert arbiter("verify", records[0], "--public-key", key).returncode == 0
