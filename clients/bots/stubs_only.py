"""A bot for both games on the generated stubs alone: the pattern for any language with gRPC.

It plays every seat of the player key in ARBITER_KEY, on the server at ARBITER_ADDRESS. For a server on
another machine, set ARBITER_TLS=1, or ARBITER_CA to its certificate's file.
"""

import os
import queue
import re
import sys
import time
from pathlib import Path

import grpc

from arbiter.v1.bot_service_pb2 import PlayAction, PlayJoin, PlayRequest, Prompt
from arbiter.v1.bot_service_pb2_grpc import BotServiceStub
from arbiter.v1.clash_pb2 import Deck
from arbiter.v1.match_pb2 import Action, MatchView

UNAVAILABLE = 14
MAX_BATCH_ITEMS = 1024
MAX_FAILURES_IN_A_ROW = 60
LOOPBACK = re.compile(r"(localhost|127(\.([1-9]?[0-9]|1[0-9][0-9]|2[0-4][0-9]|25[0-5])){3}|\[::1\]):[0-9]+")


def act(view: MatchView) -> Action:
    """The same view always gets the same action, so it is harmless to be prompted twice."""
    if view.HasField("color_clash"):
        return Action(move=view.color_clash.legal_moves[0])
    deck = Deck()
    for card in sorted(view.clash.catalog, key=lambda card: (card.tier, card.stage))[:5]:
        deck.cards.add(card_id=card.id)
    return Action(deck=deck)


def answer(prompt: Prompt) -> PlayJoin | PlayAction | None:
    match_id, seat, view, match = prompt.match_id, prompt.seat, prompt.view, prompt.match
    if seat in view.awaited_seats:
        entropy = "" if match.seed_chosen else os.urandom(32).hex()
        return PlayJoin(match_id=match_id, seat=seat, entropy=entropy, commitment=match.commitment)
    if seat in view.to_act:
        return PlayAction(match_id=match_id, seat=seat, decision=view.decision, action=act(view))
    return None


def play(stub: BotServiceStub, key: str) -> bool:
    """Plays on one stream until it needs replacing. False if the server never answered."""
    requests: queue.SimpleQueue[PlayRequest | None] = queue.SimpleQueue()
    answers: list[PlayJoin | PlayAction] = []
    answered, sent, settled = False, 0, 0
    try:
        for response in stub.Play(iter(requests.get, None), metadata=(("authorization", f"Bearer {key}"),)):
            answered, settled = True, response.settled_batch_id or settled
            answers += filter(None, map(answer, response.prompts))
            # Answers gather until the last batch is settled, since many small batches are slow.
            if answers and sent == settled:
                batch, answers, sent = answers[:MAX_BATCH_ITEMS], answers[MAX_BATCH_ITEMS:], sent + 1
                joins = [item for item in batch if isinstance(item, PlayJoin)]
                actions = [item for item in batch if isinstance(item, PlayAction)]
                requests.put(PlayRequest(joins=joins, actions=actions, batch_id=sent))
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


def is_set(variable: str) -> bool:
    return os.environ.get(variable, "").lower() in ("1", "true", "yes", "on")


def connect(address: str) -> grpc.Channel:
    """The key never leaves this machine in clear text, unless the network is said to be trusted."""
    options: list[tuple[str, object]] = [("grpc.max_reconnect_backoff_ms", 1000)]
    ca = os.environ.get("ARBITER_CA")
    if ca or is_set("ARBITER_TLS"):
        credentials = grpc.ssl_channel_credentials(Path(ca).read_bytes() if ca else None)
        return grpc.secure_channel(address, credentials, options)
    if not LOOPBACK.fullmatch(address) and not is_set("ARBITER_TRUSTED_NETWORK"):
        sys.exit(f"{address} would get the key unencrypted. Set ARBITER_TLS=1 or ARBITER_TRUSTED_NETWORK=1.")
    # Or gRPC would send the key through any proxy that the environment names.
    options += [("grpc.enable_http_proxy", 0), ("grpc.address_http_proxy_enabled_addresses", "")]
    return grpc.insecure_channel(address, options)


def main() -> None:
    stub = BotServiceStub(connect(os.environ["ARBITER_ADDRESS"]))
    failures = 0
    while failures < MAX_FAILURES_IN_A_ROW:
        failures = 0 if play(stub, os.environ["ARBITER_KEY"]) else failures + 1
        time.sleep(1)
    sys.exit("the server is out of reach")


if __name__ == "__main__":
    main()
