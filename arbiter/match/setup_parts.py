"""A setup's text in two parts, since a catalog is most of it and many setups have the same one."""

import json
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple

from arbiter.match.terms import canonical


class SetupParts(NamedTuple):
    # The text, with the catalog's digest in the catalog's place.
    body: str
    # Both are empty for a game with no `catalog` setting.
    catalog_digest: str = ""
    catalog: str = ""

    def joined(self) -> str:
        return self.body.replace(self.catalog_digest, self.catalog) if self.catalog else self.body


@lru_cache(maxsize=8)
def parts_of(setup_text: str) -> SetupParts:
    settings = json.loads(setup_text)["settings"]
    if "catalog" not in settings:
        return SetupParts(setup_text)
    catalog = canonical(settings["catalog"])
    digest = sha256(catalog.encode()).hexdigest()
    return SetupParts(setup_text.replace(catalog, digest), digest, catalog)
