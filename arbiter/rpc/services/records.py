"""A match's signed record on the wire, written a slice at a time."""

from dataclasses import replace
from hashlib import sha256
from typing import Final

from arbiter.core.refusal import Refusal
from arbiter.core.signing import SigningKey
from arbiter.runtime.costs.slicing import rest, slices
from arbiter.runtime.matches.live_match import LiveMatch
from arbiter.runtime.matches.registry import Matches
from arbiter.runtime.reasons import Access
from arbiter.store.signing_key import SigningKeyStore
from arbiter.v1.record_pb2 import Record
from arbiter.wire.codecs import CODECS
from arbiter.wire.record import write_inputs, write_record
from arbiter.wire.signature import sign, signed_pieces

SLICE_INPUTS: Final = 1_000
SLICE_SIGNED_BYTES: Final = 20_000


async def key_in(store: SigningKeyStore) -> SigningKey:
    if (key := await store.read()) is None:
        raise Refusal(
            Access.SIGNING_KEY_DAMAGED, "the store's signing key is damaged; see `arbiter keys new-signing`"
        )
    return key


async def write_signed_record(match: LiveMatch, matches: Matches, keys: SigningKeyStore, out: Record) -> None:
    record = await matches.record(match)
    write_record(replace(record, inputs=(), log=()), out)
    async for inputs in slices(record.inputs, SLICE_INPUTS):
        write_inputs(inputs, CODECS[match.game_name], out)
    async for lines in slices(record.log, 10 * SLICE_INPUTS):
        out.log.extend(lines)
    out.rated = match.options.rated
    out.create_time.FromMilliseconds(match.created_ms)
    out.end_time.FromMilliseconds(match.last_input_ms or match.created_ms)
    async for times_ms in slices(await matches.input_times(match), SLICE_INPUTS):
        for time_ms in times_ms:
            out.input_times.add().FromMilliseconds(time_ms)
    digest = await _digest_of(out)
    sign(out, await key_in(keys), digest)


async def _digest_of(message: Record) -> bytes:
    digest, unrested = sha256(), 0
    for piece in signed_pieces(message):
        digest.update(piece)
        if (unrested := unrested + len(piece)) > SLICE_SIGNED_BYTES:
            unrested = 0
            await rest()
    return digest.digest()
