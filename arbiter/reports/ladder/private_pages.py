"""A page for each entrant with its own errors and output, for the organizer to pass on. No site has them."""

import re
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

from arbiter.reports.tournament.page import templates
from arbiter.text.files import replace_text


def write_private_pages(folder: Path, result: dict[str, Any], output: Mapping[str, str]) -> None:
    """`output` has the end of what each entrant printed, by name."""
    folder.mkdir(0o700, exist_ok=True)
    template = templates(Path(__file__).with_name("templates")).get_template("private.html")
    files = {name: folder / f"{file_stem(name)}.html" for name in output}
    for name, file in files.items():
        own = {
            key: [row for row in result[key] if row["name"] == name]
            for key in ("standings", "faults", "broken")
        }
        replace_text(file, template.render(own, name=name, game=result["game"], output=output[name]))
    for stale in set(folder.glob("*.html")) - set(files.values()):
        stale.unlink()


def file_stem(name: str) -> str:
    """The digest keeps apart names that a file system would not."""
    if re.fullmatch(r"[a-z0-9_][a-z0-9_-]*", name):
        return name
    return f"{re.sub(r'[/:]', '_', name)[:40]}~{sha256(name.encode()).hexdigest()[:8]}"
