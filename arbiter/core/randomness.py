"""Seeds and streams, as ruleset 1 defines them, and the separate randomness that bots get."""

import hashlib
from collections.abc import Sequence
from struct import Struct
from typing import Final, Protocol, TypeVar, final

# An i64 is a machine word when compiled, and a plain int otherwise.
from mypy_extensions import i64

T = TypeVar("T")

SEED_BYTES: Final = 32
_WORDS: Final = 1 << 32
_sha256: Final = hashlib.sha256
_blake2b: Final = hashlib.blake2b
_write_index: Final = Struct(">I").pack


def seed_from_text(text: str) -> bytes:
    return _sha256(text.encode()).digest()


def derive(secret: bytes, label: str) -> bytes:
    """32 bytes that say nothing about `secret`, or about what any other label derives from it."""
    return _sha256(b"clash-arbiter/derive\0" + secret + label.encode()).digest()


def _word(block: bytes, place: i64) -> i64:
    """One of a block's big-endian words."""
    at = 4 * place
    # Declared and not converted, since `i64(...)` is a call when interpreted.
    first: i64 = block[at]
    second: i64 = block[at + 1]
    third: i64 = block[at + 2]
    fourth: i64 = block[at + 3]
    return first << 24 | second << 16 | third << 8 | fourth


@final
class Stream:
    """The source of every random choice in a game."""

    def __init__(self, seed: bytes, label: str) -> None:
        self._prefix = seed + label.encode("ascii")
        self._block = b""
        self._taken: i64 = 0

    def __reduce__(self) -> tuple[object, ...]:
        return Stream, (self._prefix, ""), {"_block": self._block, "_taken": self._taken}

    def copy(self) -> "Stream":
        twin = Stream(self._prefix, "")
        twin._block, twin._taken = self._block, self._taken
        return twin

    def below(self, n: i64) -> i64:
        """An unbiased integer from 0 to n - 1, for n from 1 to 2^32."""
        # A rejection has a chance under one half, so this ends.
        while True:
            place = self._taken & 7
            if place == 0:
                self._block = _sha256(self._prefix + _write_index(self._taken >> 3)).digest()
            self._taken += 1
            word = _word(self._block, place)
            # The first test only spares a division.
            if word < _WORDS - n or word < _WORDS - _WORDS % n:
                return word % n

    def shuffle(self, items: list[T]) -> None:
        for i in range(len(items) - 1, 0, -1):
            j = self.below(i + 1)
            items[i], items[j] = items[j], items[i]


@final
class Rng:
    """A bot's own randomness. It repeats for one key and decision, and says nothing about the deal.

    Each decision starts a fast generator from its own word of a hash, so one decision's draws do not
    foretell the next one's, and a restarted arbiter needs no saved state.
    """

    def __init__(self, key: bytes) -> None:
        self._key = key
        self._index = -1
        self._block = b""
        self._decision = 0
        self._state = -1

    def __reduce__(self) -> tuple[object, ...]:
        # Compiled, the class cannot be copied or unpickled without its constructor's argument.
        return _restored_rng, (self._key, self._decision, self._state)

    def start(self, decision: int) -> None:
        """Moves to the draws of `decision`. The arbiter calls this; a bot need not."""
        self._decision = decision
        self._state = -1

    def below(self, n: int) -> int:
        """An integer from 0 to n - 1, for n from 1 to 2^30."""
        if n < 1 or n > 1 << 30:
            raise ValueError(f"below() needs a bound from 1 to 2^30, not {n}")
        if self._state < 0:
            if self._index != self._decision >> 4:
                self._index = self._decision >> 4
                # Sixteen words, for less than SHA-256 asks for eight.
                self._block = _blake2b(self._key + _write_index(self._index)).digest()
            self._state = _word(self._block, self._decision & 15)
        # A Weyl sequence through an integer hash. Every product fits a machine word when compiled.
        self._state = (self._state + 0x9E3779B9) & 0xFFFFFFFF
        x: i64 = self._state
        x = ((x ^ (x >> 16)) * 0x21F0AAAD) & 0xFFFFFFFF
        x = ((x ^ (x >> 15)) * 0x045D9F3B) & 0xFFFFFFFF
        return ((x ^ (x >> 15)) * n) >> 32

    def choice(self, items: Sequence[T]) -> T:
        return items[self.below(len(items))]

    def shuffle(self, items: list[T]) -> None:
        for i in range(len(items) - 1, 0, -1):
            j = self.below(i + 1)
            items[i], items[j] = items[j], items[i]


def bot_key(seed: bytes, seat: int) -> bytes:
    """The key of the `Rng` that a seat's bot gets in a match with this seed."""
    return derive(seed, f"bot/{seat}")


def _restored_rng(key: bytes, decision: int, state: int) -> Rng:
    rng = Rng(key)
    rng._decision, rng._state = decision, state
    return rng


class Generator(Protocol):
    """Another library's randomness, such as a `random.Random` or a NumPy generator."""

    def random(self) -> float: ...


def as_rng(source: Rng | Generator) -> Rng:
    return source if isinstance(source, Rng) else Rng(source.random().hex().encode())
