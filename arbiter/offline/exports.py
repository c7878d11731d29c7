"""What a finished tournament's folder holds of its single matches: a row for each, and replays of some."""

from typing import Final

from arbiter.offline.folder import Folder
from arbiter.reports.replay.page import replay_html, shared_files
from arbiter.reports.tournament.examples import Example, examples_of
from arbiter.reports.tournament.matches import write_matches
from arbiter.text.files import replacing
from arbiter.tournament.schedule import Schedule

MATCHES: Final = "matches.csv"
# report.html links to the pages in it.
REPLAYS: Final = "replays"


def export_matches(folder: Folder, schedule: Schedule) -> dict[str, list[Example]]:
    """Gives the matches that have a replay, by entrant's name."""
    with replacing(folder.path / MATCHES) as file:
        write_matches(schedule, folder.results(), file)
    examples = examples_of(schedule)
    for name, text in shared_files().items():
        folder.write(f"{REPLAYS}/{name}", text)
    keys = {fixture.key for own in examples for _, fixture in own}
    for record in folder.records(*keys) if keys else ():
        # Whoever asked for luck has paid for such playouts in every match.
        page = replay_html(record, shared=True, with_chances=schedule.plan.luck)
        folder.write(f"{REPLAYS}/{record.header.match_id}.html", page)
    return {entrant.name: own for entrant, own in zip(schedule.plan.entrants, examples, strict=True)}
