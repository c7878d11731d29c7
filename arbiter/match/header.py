"""Everything that is fixed when a match is created, and the commitment that binds it."""

import json
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Any, Final

from arbiter.core.game import RULESET, AnyGame
from arbiter.core.refusal import General, Refusal, invalid_request
from arbiter.match.setup_parts import parts_of
from arbiter.match.terms import NameSeal, PlainTerms, canonical, commitment_to, committed_text, seals_in

MAX_NAME_CHARS: Final = 64
MAX_CLOCK_MS: Final = 24 * 3600 * 1000
MIN_DECISION_MS: Final = 100

# Control characters, line breaks and direction overrides would let a name rewrite what is around it.
_BIDI_OVERRIDES: Final = frozenset(map(chr, [*range(0x202A, 0x202F), *range(0x2066, 0x206A)]))


def check_name(name: str, field: str = "name", max_chars: int = MAX_NAME_CHARS) -> str:
    if len(name) > max_chars:
        raise invalid_request(f"{field} has over {max_chars} characters")
    for char in "" if name.isprintable() else name:
        if unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp") or char in _BIDI_OVERRIDES:
            raise invalid_request(f"{field} holds a control character, U+{ord(char):04X}")
    return name


class Setup:
    """A game and its settings. Matches share one, since settings may hold a whole catalog."""

    def __init__(self, game: AnyGame, settings: Any) -> None:
        self.game = game
        self.settings = settings
        self.text: str = canonical({"game": game.name, "settings": game.dump_settings(settings)})
        self.digest = sha256(self.text.encode()).hexdigest()

    @classmethod
    def load(cls, text: str, games: Mapping[str, AnyGame]) -> "Setup":
        plain = json.loads(text)
        game = games[plain["game"]]
        return cls(game, game.load_settings(plain["settings"]))

    @cached_property
    def catalog_digest(self) -> str:
        return parts_of(self.text).catalog_digest

    @cached_property
    def without_catalog(self) -> str:
        """The same for setups that differ only in their cards."""
        return parts_of(self.text).body.replace(self.catalog_digest, "")

    def check_seats(self, seats: int) -> None:
        counts = self.game.seat_counts
        if seats not in counts:
            allowed = f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else counts[0]
            raise Refusal(General.INVALID_SETTINGS, f"{self.game.name} takes {allowed} seats, not {seats}")


@dataclass(frozen=True, slots=True)
class Seat:
    name: str = ""
    house_bot: str = ""
    # The player whose key acts for the seat.
    player_id: str = ""
    # Open until someone accepts its invitation.
    invited: bool = False
    # What answers the seat's first decision, in the game's stored form. It is as secret as a sealed action.
    fixed_action: str = field(default="", repr=False)

    def __post_init__(self) -> None:
        check_name(self.name, "a seat's name")
        if bool(self.house_bot) + bool(self.player_id) + self.invited > 1:
            raise invalid_request("a seat takes only one of house_bot, player_id and invited")
        if self.fixed_action and (self.house_bot or self.invited):
            raise invalid_request("a seat with a fixed_deck takes neither house_bot nor invited")

    @property
    def plain(self) -> list[Any]:
        fixed = [self.fixed_action] if self.fixed_action else []
        return [self.name, self.house_bot, self.player_id, self.invited, *fixed]


@dataclass(frozen=True, slots=True)
class Clock:
    decision_ms: int
    reserve_ms: int = 0

    def __post_init__(self) -> None:
        if not MIN_DECISION_MS <= self.decision_ms <= MAX_CLOCK_MS:
            raise invalid_request(
                f"a clock's decision_ms runs from {MIN_DECISION_MS} to {MAX_CLOCK_MS}",
            )
        if not 0 <= self.reserve_ms <= MAX_CLOCK_MS:
            raise invalid_request(f"a clock's reserve_ms runs from 0 to {MAX_CLOCK_MS}")


# Final and not frozen, since freezing would cost a tournament a twentieth of each match.
@dataclass(repr=False)
class Header:
    """A match's terms and its secret. It has no repr, so that a stray log line cannot show the secret."""

    match_id: Final[str]
    setup: Final[Setup]
    seats: Final[tuple[Seat, ...]]
    secret: Final[bytes]
    # 32 bytes that are the seed, whatever the secret; or empty.
    chosen_seed: Final[bytes] = b""
    clock: Final[Clock | None] = None
    wait_for_joins: Final[bool] = False
    # One expiry or one illegal action forfeits, as in a tournament.
    strict: Final[bool] = False
    name_seals: Final[tuple[NameSeal, ...]] = ()
    # The house bot that plays for a seat from its first timeout.
    stand_in: Final[str] = ""

    def __post_init__(self) -> None:
        self.setup.check_seats(len(self.seats))

    @property
    def _plain(self) -> PlainTerms:
        # Left out while they are empty, so that matches from before they existed keep their commitments.
        later = {"name_seals": self.name_seals, "stand_in": self.stand_in}
        return {
            "chosen_seed": self.chosen_seed.hex(),
            "clock": [self.clock.decision_ms, self.clock.reserve_ms] if self.clock else None,
            "match_id": self.match_id,
            "ruleset": RULESET,
            "seats": [seat.plain for seat in self.seats],
            "setup": self.setup.digest,
            "strict": self.strict,
            "wait_for_joins": self.wait_for_joins,
        } | {key: value for key, value in later.items() if value}

    @property
    def terms(self) -> str:
        """Everything but the secret, as it is stored."""
        return canonical(self._plain)

    @classmethod
    def load(cls, terms: str, setup: Setup, secret: bytes) -> "Header":
        plain = json.loads(terms)
        if plain["ruleset"] != RULESET:
            raise ValueError(f"the match is under ruleset {plain['ruleset']}, and this arbiter has {RULESET}")
        return cls(
            match_id=plain["match_id"],
            setup=setup,
            seats=tuple(Seat(*seat) for seat in plain["seats"]),
            secret=secret,
            chosen_seed=bytes.fromhex(plain["chosen_seed"]),
            clock=Clock(*plain["clock"]) if plain["clock"] else None,
            wait_for_joins=plain["wait_for_joins"],
            strict=plain["strict"],
            name_seals=seals_in(plain),
            stand_in=plain.get("stand_in", ""),
        )

    @property
    def terms_digest(self) -> str:
        """As secret as the seed, since a chosen seed could be guessed from it."""
        return sha256(committed_text(self._plain)).hexdigest()

    @cached_property
    def commitment(self) -> str:
        return commitment_to(self._plain, self.secret)

    def seed(self, entropy: Mapping[int, bytes]) -> bytes:
        """The match's seed, given the entropy of the seats that brought some."""
        if self.chosen_seed:
            return self.chosen_seed
        brought = [entropy.get(seat, b"") for seat in range(len(self.seats))]
        shares = b"".join([bytes([len(share)]) + share for share in brought])
        return sha256(b"clash-arbiter/seed\0" + self.secret + shares).digest()
