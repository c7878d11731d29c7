"""Plays matches with SubmitAction alone, or sends the same calls to an echo: arbiter|echo TARGET SECONDS.

A reply does not show the other seat's cards, so each match has a chosen seed, with its moves worked out.
"""

import asyncio
import json
import sys
from itertools import cycle
from time import perf_counter
from typing import Final

import grpc
import uvloop

from arbiter.core.randomness import seed_from_text
from arbiter.games.color_clash import COLOR_CLASH, Settings
from arbiter.v1.match_pb2 import Seat
from arbiter.v1.match_service_pb2 import CreateMatchRequest, SubmitActionRequest, SubmitActionResponse
from arbiter.v1.match_service_pb2_grpc import MatchServiceStub

CALLS_AT_ONCE: Final = 50
SEEDS: Final = 500


def moves_of(seed: str) -> list[tuple[int, int]]:
    table, moves = COLOR_CLASH.start(Settings(), 2, seed_from_text(seed), []), []
    while table.winner is None:
        moves.append((table.turn, int(table.legal_moves()[0])))
        table.make(moves[-1][1])
    return moves


async def measure(echoing: bool, target: str, seconds: float) -> int:
    scripts = cycle([(str(seed), moves_of(str(seed))) for seed in range(SEEDS)])
    deadline = perf_counter() + seconds

    async def play(channel: grpc.aio.Channel) -> int:
        create = MatchServiceStub(channel).CreateMatch
        submit: grpc.aio.UnaryUnaryMultiCallable[bytes, bytes] = channel.unary_unary(
            "/arbiter.v1.MatchService/SubmitAction"
        )
        match_id, tokens, actions = "0" * 24, ["0" * 62] * 2, 0
        while True:
            seed, moves = next(scripts)
            if not echoing:
                new = CreateMatchRequest(seats=[Seat(), Seat()], seed=seed)
                new.color_clash.SetInParent()
                created = await create(new)
                match_id, tokens = created.match.id, list(created.seat_tokens)
            for decision, (seat, move) in enumerate(moves, 1):
                if perf_counter() > deadline:
                    return actions
                request = SubmitActionRequest(match_id=match_id, decision=decision)
                request.action.move = move  # type: ignore[assignment]
                metadata = (("authorization", f"Bearer {tokens[seat]}"),)
                reply = await submit(request.SerializeToString(), metadata=metadata)
                if not echoing and SubmitActionResponse.FromString(reply).view.decision != decision + 1:
                    raise RuntimeError(f"match {match_id} did not move on from decision {decision}")
                actions += 1

    async with grpc.aio.insecure_channel(target) as channel:
        return sum(await asyncio.gather(*[play(channel) for _ in range(CALLS_AT_ONCE)]))


if __name__ == "__main__":
    print(
        json.dumps({"actions": uvloop.run(measure(sys.argv[1] == "echo", sys.argv[2], float(sys.argv[3])))})
    )
