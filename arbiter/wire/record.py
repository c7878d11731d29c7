"""A record on the wire, and as the JSON file that users keep."""

import warnings
from collections.abc import Iterable
from typing import Any, Final

from google.protobuf import json_format
from google.protobuf.message import Message

from arbiter.core.game import RULESET
from arbiter.core.randomness import SEED_BYTES
from arbiter.core.refusal import General, Refusal
from arbiter.core.signing import SigningKey
from arbiter.match import inputs as input_kinds
from arbiter.match.act import Act
from arbiter.match.header import Header, Setup
from arbiter.match.inputs import Input
from arbiter.match.record import RECORD_VERSION, Record
from arbiter.match.terms import SALT_BYTES, NameSeal
from arbiter.text.documents import read_json
from arbiter.v1 import record_pb2
from arbiter.wire import alike, values
from arbiter.wire.codec import Codec
from arbiter.wire.codecs import CODECS, codec_of
from arbiter.wire.seats import read_seats, write_seats
from arbiter.wire.signature import sign

MAX_RECORD_BYTES: Final = 64 * 1024 * 1024
# For one input, and for all that is neither input, time nor log. They are counted by their commas.
MAX_PART_VALUES: Final = 100_000


def write_record(record: Record, out: record_pb2.Record) -> None:
    header = record.header
    codec = CODECS[header.setup.game.name]
    out.format_version, out.ruleset, out.match_id = RECORD_VERSION, RULESET, header.match_id
    codec.write_settings(header.setup.settings, getattr(out, codec.field), True)
    write_seats(header.seats, out.seats, with_decks=True)
    alike.write_each(header.name_seals, out.name_seals)
    values.write_clock(header.clock, out)
    out.wait_for_joins, out.strict, out.stand_in = header.wait_for_joins, header.strict, header.stand_in
    out.chosen_seed, out.secret = header.chosen_seed.hex(), header.secret.hex()
    out.terms_digest, out.commitment, out.digest = record.terms_digest, record.commitment, record.digest
    out.entropy_seats.extend(record.entropy_seats)
    write_inputs(record.inputs, codec, out)
    out.log.extend(record.log)
    alike.write(record.result, out.result)


def write_inputs(inputs: Iterable[Input], codec: Codec, out: record_pb2.Record) -> None:
    for entry in inputs:
        write_input(entry, codec, out.inputs.add())


def read_record(message: record_pb2.Record) -> Record:
    """Raises a Refusal for what is no record at all. Whether it holds together is for `verify` to say."""
    _check_version(message.format_version)
    if message.ruleset != RULESET:
        raise _bad(f"it is under ruleset {message.ruleset}, and this arbiter knows ruleset {RULESET}")
    codec = codec_of(message)
    setup = Setup(codec.game, codec.read_settings(getattr(message, codec.field), None))
    header = Header(
        match_id=message.match_id,
        setup=setup,
        seats=read_seats(message.seats, setup),
        secret=alike.read_hex(message.secret, "the secret"),
        chosen_seed=alike.read_hex(message.chosen_seed, "the chosen seed"),
        clock=values.read_clock(message),
        wait_for_joins=message.wait_for_joins,
        strict=message.strict,
        name_seals=_read_seals(message),
        stand_in=message.stand_in,
    )
    if len(header.secret) != SEED_BYTES or len(header.chosen_seed) not in (0, SEED_BYTES):
        raise _bad(f"its secret, and its chosen seed if any, must have {SEED_BYTES} bytes")
    result = message.result
    if not message.HasField("result") or result.abort_cause not in (0, *values.ABORT_CAUSE_OF):
        raise _bad("its result is missing or unknown")
    if any(departure.cause not in values.LEAVE_CAUSE_OF for departure in result.departures):
        raise _bad("a departure in its result has no known cause")
    return Record(
        header=header,
        inputs=tuple(_read_input(entry, codec, number) for number, entry in enumerate(message.inputs, 1)),
        terms_digest=message.terms_digest,
        commitment=message.commitment,
        entropy_seats=tuple(message.entropy_seats),
        log=tuple(message.log),
        digest=message.digest,
        result=values.read_result(result),
    )


def _read_seals(message: record_pb2.Record) -> tuple[NameSeal, ...]:
    seals = tuple(alike.read(NameSeal, seal) for seal in message.name_seals)
    unsealed = dict(enumerate(message.seats))
    for seal in seals:
        seat = unsealed.pop(seal.seat, None)
        # With a salt of any length, the first letters of a name could move into it.
        if seat is None or (seal.salt or seat.name if seal.digest else len(seal.salt) != 2 * SALT_BYTES):
            raise _bad(f"the seal on seat {seal.seat}'s name needs a salt, or else a digest and no name")
    return seals


def record_to_json(record: Record, key: SigningKey | None = None) -> str:
    message = record_pb2.Record()
    write_record(record, message)
    if key:
        sign(message, key)
    return json_format.MessageToJson(message) + "\n"


def message_from_json(data: bytes) -> record_pb2.Record:
    """Takes a Record or a whole GetRecord reply, in any encoding that a shell's redirection may give it."""
    if len(data) > MAX_RECORD_BYTES:
        raise _bad(f"it has over {MAX_RECORD_BYTES:,} bytes")
    try:
        plain = read_json(data)
    except ValueError as error:
        raise _bad(str(error)) from None
    if isinstance(plain, dict) and plain.keys() == {"record"}:
        plain = plain["record"]
    if not isinstance(plain, dict):
        raise _bad("it is not a JSON object")
    _check_version(plain.get("formatVersion", plain.get("format_version")))
    _check_spellings(plain)
    # Protobuf reads JSON slowly, so it is given a part at a time, and the first bad part ends the reading.
    inputs, log = _take_list(plain, "inputs"), _take_list(plain, "log")
    times = _take_list(plain, "inputTimes") + _take_list(plain, "input_times")
    if not all(isinstance(line, str) for line in log):
        raise _bad("its log holds something other than text")
    message = record_pb2.Record()
    # The library only warns of `true` for an enum.
    with warnings.catch_warnings(action="error"):
        _parse(plain, message, "")
        codec = CODECS[read_record(message).header.setup.game.name]
        for number, entry in enumerate(inputs, 1):
            _parse(entry, message.inputs.add(), f"input {number}: ")
            _read_input(message.inputs[-1], codec, number)
        if len(times) > len(inputs):
            raise _bad("it has more times than inputs")
        for number, time in enumerate(times, 1):
            _parse(time, message.input_times.add(), f"the time of input {number}: ", str)
    message.log.extend(log)
    return message


def _check_spellings(value: object) -> None:
    """Protobuf takes the last of `playerId` and `player_id`, while a reader may be shown the other."""
    if isinstance(value, dict):
        if len({key.replace("_", "").lower() for key in value}) < len(value):
            raise _bad("an object has the same key twice, in different spellings")
        value = list(value.values())
    for part in value if isinstance(value, list) else ():
        _check_spellings(part)


def _take_list(plain: dict[str, Any], key: str) -> list[Any]:
    """Anything but a list stays, for protobuf to judge."""
    return plain.pop(key) if isinstance(plain.get(key), list) else []


def _parse(part: Any, out: Message, where: str, kind: Any = dict) -> None:
    if not isinstance(part, kind):
        raise _bad(f"{where}it is not a JSON {'object' if kind is dict else 'string'}")
    if repr(part).count(",") > MAX_PART_VALUES:
        raise _bad(f"{where}it has over {MAX_PART_VALUES:,} values, besides any inputs and log")
    try:
        json_format.ParseDict(part, out)
    except (json_format.ParseError, OverflowError, FutureWarning) as error:
        raise _bad(where + str(error).splitlines()[0][:300]) from None


def _check_version(version: object) -> None:
    if not version:
        raise _bad("it has no formatVersion")
    if str(version) not in map(str, range(1, RECORD_VERSION + 1)):
        raise _bad(f"its format is version {version!r:.20}, and this arbiter reads up to {RECORD_VERSION}")


def _bad(fault: str) -> Refusal:
    return Refusal(General.INVALID_REQUEST, f"the record cannot be read: {fault}")


def write_input(entry: Input, codec: Codec, out: record_pb2.Input) -> None:
    if isinstance(entry, Act):
        out.act.seat, out.act.decision, out.act.charged_ms = entry.seat, entry.decision, entry.charged_ms
        out.act.by_stand_in = entry.by_stand_in
        codec.write_action(entry.action, out.act.action)
    else:
        alike.write_kind(entry, out)


def _read_input(message: record_pb2.Input, codec: Codec, number: int) -> Input:
    try:
        if message.HasField("act"):
            act = message.act
            return Act(act.seat, act.decision, codec.read_action(act.action), act.charged_ms, act.by_stand_in)
        entry: Input | None = alike.read_kind(input_kinds, message)
    except Refusal as refusal:
        raise _bad(f"input {number}: {refusal}") from None
    if entry is None:
        raise _bad(f"input {number} is of no known kind")
    return entry
