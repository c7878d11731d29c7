"""A ladder's static site: the leaderboard, the cross-table, a page for each bot, replays and records."""

import re
from collections.abc import Callable
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import Any, Final, NamedTuple

from arbiter.core.refusal import invalid_request
from arbiter.core.signing import SigningKey
from arbiter.match.record import record_of
from arbiter.match.referee import Referee
from arbiter.reports.replay.page import published_record, replay_html, shared_files
from arbiter.reports.tournament.examples import Example, examples_of
from arbiter.reports.tournament.named import NamedReport
from arbiter.reports.tournament.page import templates
from arbiter.text.files import replace_text
from arbiter.tournament.fixtures import Fixture
from arbiter.tournament.schedule import Schedule

MAX_VERSIONS_SHOWN: Final = 50
_MARK: Final = '<meta name="generator" content="arbiter ladder">'
# The names of bots' pages, replays and records. No other file is ever deleted.
_OURS: Final = re.compile(r"[a-z0-9_-]*-[0-9a-f]{12}\.(html|json)")


class LadderHistory(NamedTuple):
    """What the site shows beside the result."""

    # For each pairing.
    matches: int
    decision_ms: int
    # By name, oldest first, each with its `number`, `first_seen` and `standing`, and whether it is `present`.
    versions: dict[str, list[dict[str, Any]]]
    replay: Callable[[Schedule, Fixture], Referee]
    signing_key: SigningKey


def prepare_site(site: Path) -> None:
    """Fails before anything is played, if the site cannot be made or would replace someone else's."""
    index = site / "index.html"
    if index.exists() and _MARK.encode() not in index.read_bytes():
        raise invalid_request(f"{site} is not a ladder's site, and its index.html would be overwritten")
    for folder in ("bots", "replays"):
        (site / folder).mkdir(parents=True, exist_ok=True)


def write_site(site: Path, ladder: LadderHistory, schedule: Schedule | None, report: NamedReport) -> None:
    """Each file is replaced in one step, and after all that it links to, so a kill breaks no link."""
    for name, text in shared_files().items():
        replace_text(site / "replays" / name, text)
    replays = _write_replays(site, ladder, schedule) if schedule else {}
    bots = _bots(ladder, report)
    environment = templates(Path(__file__).with_name("templates"))
    environment.filters.update(page=_page)
    environment.globals.update(
        {key: report.data[key] for key in ("game", "anchor", "final", "matches", "standings", "cross_table")},
        bots=bots,
        public_key=ladder.signing_key.public_key,
        each=ladder.matches,
        decision_seconds=ladder.decision_ms / 1000,
        updated=f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
    )
    for name, bot in bots.items():
        page = environment.get_template("bot.html").render(bot, name=name, replays=replays.get(name, []))
        replace_text(site / _page(name), page)
    for name in ("cross-table.html", "index.html"):
        replace_text(site / name, environment.get_template(name).render())
    linked = {*map(_page, bots)}
    linked |= {replay[file] for some in replays.values() for replay in some for file in ("page", "record")}
    for file in [*site.glob("bots/*"), *site.glob("replays/*")]:
        if _OURS.fullmatch(file.name) and file.relative_to(site).as_posix() not in linked:
            file.unlink()


def _page(name: str) -> str:
    """The digest keeps apart names that differ only in case, or in what a URL cannot hold."""
    return f"bots/{re.sub('[^a-z0-9_]+', '-', name.lower())[:40]}-{_digest(name)}.html"


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:12]


def _bots(ladder: LadderHistory, report: NamedReport) -> dict[str, dict[str, Any]]:
    """By name, all that a bot's page may show. Nothing that a bot said or printed gets past here."""
    rows = {row["name"]: row for row in report.data["standings"]}
    errors = {broken["name"]: broken["summary"] for broken in report.data["broken"]}
    return {
        name: {
            "standing": rows.get(name),
            "error": errors.get(name),
            "versions": ladder.versions[name][-MAX_VERSIONS_SHOWN:],
            "thinking": report.thinking.get(name),
            "faults": [
                {"cause": faults["cause"], "matches": kind["matches"], "error": kind["summary"]}
                for faults in report.data["faults"]
                if faults["name"] == name
                for kind in faults["kinds"]
            ],
        }
        for name in [*rows, *errors]
    }


def _write_replays(site: Path, ladder: LadderHistory, schedule: Schedule) -> dict[str, list[dict[str, str]]]:
    """Returns the links for each bot's page. A replay that is already there is left as it is."""
    script = _digest("".join(shared_files().values()))

    def link(example: Example) -> dict[str, str]:
        referee = ladder.replay(schedule, example.fixture)
        name = referee.header.commitment + ladder.signing_key.public_key
        page, record = f"replays/match-{_digest(name + script)}.html", f"replays/match-{_digest(name)}.json"
        if not (site / record).exists():
            replace_text(site / record, published_record(record_of(referee), ladder.signing_key))
        if not (site / page).exists():
            links = {"Back to the leaderboard": "../index.html", "The signed record": f"../{record}"}
            replace_text(site / page, replay_html(record_of(referee), links))
        return {"kind": example.kind, "opponent": example.opponents[0], "page": page, "record": record}

    return {
        name: [link(example) for example in examples]
        for name, examples in zip(schedule.plan.names, examples_of(schedule), strict=True)
    }
