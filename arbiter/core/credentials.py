"""The secrets that callers hold: seat tokens, invitation codes and player keys.

A secret reads KIND_SUBJECT_RANDOM. The subject, a match or player id, says where to look; only the hash of
the kind and the random part is stored, so a seat token can be made before its match has an id.
"""

import os
import re
from hashlib import sha256
from typing import Final, NamedTuple

SEAT: Final = "seat"
INVITATION: Final = "invite"
PLAYER: Final = "player"

is_id: Final = re.compile(r"[0-9a-z-]{1,64}").fullmatch
_SHAPE: Final = re.compile(rf"({SEAT}|{INVITATION}|{PLAYER})_([0-9a-z-]{{1,64}})_([0-9a-f]{{32}})")


def hash_of(*parts: str) -> str:
    return sha256("\0".join(parts).encode()).hexdigest()


class Credential(NamedTuple):
    kind: str
    subject: str
    random: str
    hash: str

    @classmethod
    def mint(cls, kind: str, subject: str = "", origin: str = "") -> "Credential":
        """The same `origin` gives the same one again, for a retry. It must be a secret that is not stored."""
        random = hash_of("minted", kind, subject, origin)[:32] if origin else os.urandom(16).hex()
        return cls(kind, subject, random, hash_of(kind, random))

    @classmethod
    def parse(cls, text: str) -> "Credential | None":
        if not (found := _SHAPE.fullmatch(text)):
            return None
        kind, subject, random = found.groups()
        return cls(kind, subject, random, hash_of(kind, random))

    def text(self, subject: str = "") -> str:
        return f"{self.kind}_{subject or self.subject}_{self.random}"

    def __repr__(self) -> str:
        return f"<{self.kind} of {self.subject}>"
