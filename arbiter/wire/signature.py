"""A record's signature. docs/verification.md specifies it.

It covers the message's own JSON, so a field that is added to the message is signed too.
"""

from collections.abc import Iterator
from hashlib import sha256
from typing import Final

from google.protobuf.json_format import MessageToDict

from arbiter.core.signing import PublicKey, SigningKey
from arbiter.match.record import Altered
from arbiter.match.terms import canonical
from arbiter.v1.record_pb2 import Record

# A few milliseconds' worth of inputs.
_ITEMS_A_PIECE: Final = 100


def signed_pieces(message: Record) -> Iterator[bytes]:
    """The canonical JSON of all but the signature, in pieces, so that a server can rest between them."""
    before = "{"
    for field, value in sorted(message.ListFields(), key=lambda pair: pair[0].json_name):
        if field.name == "signature":
            continue
        yield f'{before}"{field.json_name}":'.encode()
        before = ","
        if field.is_repeated:
            for start in range(0, len(value), _ITEMS_A_PIECE):
                items = _json_of(field.name, value[start : start + _ITEMS_A_PIECE])[1:-1]
                yield (b"," if start else b"[") + items
            yield b"]"
        else:
            yield _json_of(field.name, value)
    yield b"}"


def sign(message: Record, key: SigningKey, digest: bytes = b"") -> None:
    """`digest` is the SHA-256 of `signed_pieces`, from a caller that has already made it."""
    message.signature = key.sign(_statement(message, digest))


def check_signature(message: Record, key: PublicKey) -> None:
    if not message.signature:
        raise Altered("it is not signed; fetch it again, or check it with --rules-only")
    if not key.signed(_statement(message), message.signature):
        raise Altered("the signature is not this key's: the record was altered, or another key signed it")


def _statement(message: Record, digest: bytes = b"") -> bytes:
    return b"clash-arbiter/record\0" + (digest or sha256(b"".join(signed_pieces(message))).digest())


def _json_of(name: str, value: object) -> bytes:
    [plain] = MessageToDict(Record(**{name: value})).values()  # type: ignore[arg-type]
    return canonical(plain).encode()
