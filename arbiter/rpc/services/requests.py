"""Checks of the fields that several requests share."""

from typing import Any, Final

from arbiter.core.randomness import seed_from_text
from arbiter.core.refereeing import Refereeing
from arbiter.core.refusal import General, Refusal
from arbiter.match.header import Header, Seat, Setup, check_name
from arbiter.match.inputs import Join
from arbiter.rpc.caller import Caller
from arbiter.wire.alike import read_hex
from arbiter.wire.codecs import CODECS
from arbiter.wire.seats import read_seats

MAX_SEED_BYTES: Final = 256
MAX_REQUEST_ID_CHARS: Final = 128
MIN_KEYLESS_REQUEST_ID_CHARS: Final = 22
MAX_LABELS: Final = 16
MAX_LABEL_VALUE_CHARS: Final = 256


def request_id_of(request: Any, caller: Caller) -> str:
    request_id: str = request.request_id
    if len(request_id) > MAX_REQUEST_ID_CHARS:
        raise Refusal(General.INVALID_REQUEST, f"request_id has over {MAX_REQUEST_ID_CHARS} characters")
    if request_id and not caller.creator and len(request_id) < MIN_KEYLESS_REQUEST_ID_CHARS:
        raise Refusal(
            General.INVALID_REQUEST,
            f"with no key, whoever guesses a request_id gets its secrets, so it needs at least"
            f" {MIN_KEYLESS_REQUEST_ID_CHARS} characters; use a random UUID",
        )
    return request_id


def game_name_of(request: Any) -> str:
    if request.game not in CODECS:
        raise Refusal(General.INVALID_REQUEST, f"game is one of {', '.join(CODECS)}")
    return str(request.game)


def labels_of(request: Any) -> dict[str, str]:
    if len(request.labels) > MAX_LABELS:
        raise Refusal(General.INVALID_REQUEST, f"a match has at most {MAX_LABELS} labels")
    for key, value in request.labels.items():
        if not check_name(key, "a label's key"):
            raise Refusal(General.INVALID_REQUEST, "a label's key is empty")
        check_name(value, "a label's value", MAX_LABEL_VALUE_CHARS)
    return dict(request.labels)


def chosen_seed_of(request: Any) -> bytes:
    if len(request.seed.encode()) > MAX_SEED_BYTES:
        raise Refusal(General.INVALID_REQUEST, f"seed has over {MAX_SEED_BYTES} bytes")
    return seed_from_text(request.seed) if request.seed else b""


def seats_of(request: Any, setup: Setup) -> tuple[Seat, ...]:
    setup.check_seats(len(request.seats))
    return read_seats(request.seats, setup)


def join_of(request: Any, header: Header, seat: int) -> Join:
    """Entropy counts only if it answers the commitment, which shows that it was sent after it."""
    if (request.entropy or request.commitment) and request.commitment != header.commitment:
        raise Refusal(Refereeing.WRONG_COMMITMENT, "send the match's own commitment with the entropy")
    return Join(seat, read_hex(request.entropy, "entropy"))
