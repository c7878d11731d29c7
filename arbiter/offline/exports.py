"""The files that a finished tournament's folder gets: its reports, a row for each match, and replays."""

from typing import Final

from arbiter.offline.storage.folder import Folder
from arbiter.reports.replay.page import published_record, replay_html, shared_files
from arbiter.reports.tournament.examples import Example, examples_of
from arbiter.reports.tournament.matches import write_matches
from arbiter.reports.tournament.named import NamedReport, as_csv, as_json
from arbiter.reports.tournament.page import as_html
from arbiter.text.files import replacing
from arbiter.tournament.schedule import Schedule
from arbiter.wire.record import record_to_json

MATCHES: Final = "matches.csv"
# report.html links to the pages in it.
REPLAYS: Final = "replays"
REPORT: Final = "report.html"
OUTPUTS: Final = ("result.json", "standings.csv", "public-key.txt", REPORT, MATCHES, REPLAYS)


def write_reports(folder: Folder, schedule: Schedule, report: NamedReport) -> None:
    folder.write("result.json", as_json(report))
    folder.write("public-key.txt", report.public_key + "\n")
    folder.write("standings.csv", as_csv(report))
    folder.write(REPORT, as_html(report, _write_matches(folder, schedule)))


def write_records(folder: Folder) -> int:
    """Gives how many there were."""
    count, key = 0, folder.store.signing_key
    for record in folder.records():
        folder.write(f"records/{record.header.match_id}.json", record_to_json(record, key))
        count += 1
    return count


def _write_matches(folder: Folder, schedule: Schedule) -> dict[str, list[Example]]:
    """Gives the matches that have a replay, by entrant's name."""
    with replacing(folder.path / MATCHES) as file:
        write_matches(schedule, folder.results(), file)
    examples = examples_of(schedule)
    for name, text in shared_files().items():
        folder.write(f"{REPLAYS}/{name}", text)
    keys = {example.fixture.key for own in examples for example in own}
    for record in folder.records(*keys) if keys else ():
        key = record.header.match_id
        folder.write(f"{REPLAYS}/{key}.json", published_record(record, folder.store.signing_key))
        links = {"Back to the report": f"../{REPORT}", "The signed record": f"{key}.json"}
        # Whoever asked for luck has paid for such playouts in every match.
        folder.write(f"{REPLAYS}/{key}.html", replay_html(record, links, with_chances=schedule.plan.luck))
    return dict(zip(schedule.plan.names, examples, strict=True))
