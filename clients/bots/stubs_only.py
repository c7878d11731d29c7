"""A bot for both games on the generated stubs alone: the pattern for any language with gRPC.

It plays every seat of the player key in ARBITER_KEY, on the server at ARBITER_ADDRESS.
"""

import os
import queue
import sys
import time

import grpc

from arbiter.v1.bot_service_pb2 import PlayRequest
from arbiter.v1.bot_service_pb2_grpc import BotServiceStub
from arbiter.v1.clash_pb2 import Deck
from arbiter.v1.match_pb2 import Action, MatchView

UNAVAILABLE = 14
MAX_FAILURES_IN_A_ROW = 60


def act(view: MatchView) -> Action:
    """The same view always gets the same action, so it is harmless to be prompted twice."""
    if view.HasField("color_clash"):
        return Action(move=view.color_clash.legal_moves[0])
    deck = Deck()
    for card in sorted(view.clash.catalog, key=lambda card: (card.tier, card.stage))[:5]:
        deck.cards.add(card_id=card.id)
    return Action(deck=deck)


def play(stub: BotServiceStub, key: str) -> bool:
    """Plays on one stream until it needs replacing. False if the server never answered."""
    requests: queue.SimpleQueue[PlayRequest | None] = queue.SimpleQueue()
    answered = False
    try:
        for response in stub.Play(iter(requests.get, None), metadata=(("authorization", f"Bearer {key}"),)):
            answered = True
            batch = PlayRequest()
            for prompt in response.prompts:
                match_id, seat, view = prompt.match_id, prompt.seat, prompt.view
                if seat in view.awaited_seats:
                    entropy = "" if prompt.match.seed_chosen else os.urandom(32).hex()
                    batch.joins.add(
                        match_id=match_id, seat=seat, entropy=entropy, commitment=prompt.match.commitment
                    )
                elif seat in view.to_act:
                    batch.actions.add(match_id=match_id, seat=seat, decision=view.decision, action=act(view))
            if batch.joins or batch.actions:
                requests.put(batch)
            for refusal in response.refusals:
                print(f"{refusal.match_id}: {refusal.message} ({refusal.reason})", file=sys.stderr)
                if refusal.code == UNAVAILABLE:
                    # A new stream is prompted again for everything that is still owed.
                    return True
    except grpc.RpcError as error:
        if error.code() not in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED):
            sys.exit(error.details())
    finally:
        requests.put(None)
    return answered


def main() -> None:
    options = [("grpc.max_reconnect_backoff_ms", 1000), ("grpc.enable_http_proxy", 0)]
    stub = BotServiceStub(grpc.insecure_channel(os.environ["ARBITER_ADDRESS"], options))
    failures = 0
    while failures < MAX_FAILURES_IN_A_ROW:
        failures = 0 if play(stub, os.environ["ARBITER_KEY"]) else failures + 1
        time.sleep(1)
    sys.exit("the server is out of reach")


if __name__ == "__main__":
    main()
