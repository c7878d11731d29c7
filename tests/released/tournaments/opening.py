"""Opens what capture.py kept."""

import json
import tarfile
from pathlib import Path

RELEASES = ("1.0", "1.1")


def unpack_release(release, folder):
    """Gives what release 1.1 showed of its tournaments."""
    with tarfile.open(Path(__file__).with_name(f"{release}.tar.xz")) as archive:
        # Debian 12's Python has no filters.
        archive.extraction_filter = getattr(tarfile, "data_filter", None)
        archive.extractall(folder)
    return json.loads((folder / "shown.json").read_text())


def less_the_winner(verdict, system):
    """A round robin's verdict has gained a sentence about first place."""
    sentences = verdict.removesuffix(".").split(". ")
    new = ("wins the tournament", "tied for first place") if "robin" in system.lower() else ()
    return ". ".join(sentence for sentence in sentences if not sentence.endswith(new)) + "."
