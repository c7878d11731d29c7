"""A match's terms as plain JSON, and the commitment to them. docs/verification.md specifies both.

A server commits to a salted hash of each name. Erasing the name and its salt then leaves the commitment
whole, and leaves nothing to test a guess against.
"""

import json
import os
from collections.abc import Collection, Iterable
from hashlib import sha256
from typing import Any, Final, NamedTuple, TypeAlias

SALT_BYTES: Final = 16

# As `Header.terms` has them.
PlainTerms: TypeAlias = dict[str, Any]

canonical: Final = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


class NameSeal(NamedTuple):
    """It has a salt while its seat has the name, and only the digest once the name has been erased."""

    seat: int
    salt: str
    digest: str = ""

    def digest_of(self, name: str) -> str:
        return self.digest or sha256((self.salt + name).encode()).hexdigest()


def seal(names: Iterable[str]) -> tuple[NameSeal, ...]:
    return tuple([NameSeal(seat, os.urandom(SALT_BYTES).hex()) for seat, name in enumerate(names) if name])


def seals_in(terms: PlainTerms) -> tuple[NameSeal, ...]:
    return tuple([NameSeal(*each) for each in terms.get("name_seals", ())])


def committed_text(terms: PlainTerms) -> bytes:
    """The terms, with each sealed name's digest in its place."""
    seats = list(terms["seats"])
    for each in seals_in(terms):
        name, *rest = seats[each.seat]
        seats[each.seat] = [{"sealed": each.digest_of(name)}, *rest]
    return canonical({key: terms[key] for key in terms.keys() - {"name_seals"}} | {"seats": seats}).encode()


def commitment_to(terms: PlainTerms, secret: bytes) -> str:
    return sha256(b"clash-arbiter/commitment\0" + secret + committed_text(terms)).hexdigest()


def without_names(terms: PlainTerms, seats: Collection[int]) -> PlainTerms:
    """They have the same commitment as before, unless one of those names had no seal."""
    old = terms["seats"]
    erased = terms | {"seats": [["", *seat[1:]] if n in seats else seat for n, seat in enumerate(old)]}
    if seals := seals_in(terms):
        erased["name_seals"] = [
            NameSeal(each.seat, "", each.digest_of(old[each.seat][0])) if each.seat in seats else each
            for each in seals
        ]
    return erased
