"""Renames the entrants in a verdict that `standings.py` has written, in this release or an earlier one."""

import re
from collections.abc import Mapping
from typing import Final

# What stands before and after a name, in every sentence that has one.
_BEFORE: Final = r"^|[.,:] |(?:than|between|and|points, and) "
_AFTER: Final = (
    r": |, (?!while Elo)"
    r"| (?:and|by|wins|scored|forfeited|leads|does|ranks|are tied for|is (?:better|worse|ahead|behind)) "
)


def renamed_verdict(verdict: str, names: Mapping[str, str]) -> str:
    """`names` gives every entrant's new name. A word or a figure that only looks like a name stays."""
    # The longest first, since one name may be part of another.
    any_name = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(f"({_BEFORE})({any_name})(?={_AFTER})", lambda found: found[1] + names[found[2]], verdict)
