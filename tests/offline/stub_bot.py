"""A Color Clash command on the generated stubs, which misbehaves as its argument says."""

import os
import queue
import sys
import time

import grpc

from arbiter.v1 import bot_service_pb2, bot_service_pb2_grpc, color_clash_pb2


def choose(view, conduct):
    if conduct == "hangs":
        time.sleep(600)
    elif conduct == "exits":
        os._exit(1)
    elif conduct == "floods":
        sys.stdout.write("x" * 50_000_000)
    return color_clash_pb2.MOVE_PASS if conduct == "cheats" else view.color_clash.legal_moves[0]


def main(conduct):
    requests = queue.SimpleQueue()
    channel = grpc.insecure_channel(os.environ["ARBITER_ADDRESS"])
    metadata = [("authorization", f"Bearer {os.environ['ARBITER_KEY']}")]
    for response in bot_service_pb2_grpc.BotServiceStub(channel).Play(
        iter(requests.get, None), metadata=metadata
    ):
        for prompt in response.prompts:
            if prompt.seat in prompt.view.to_act:
                action = {"match_id": prompt.match_id, "decision": prompt.view.decision}
                action["action"] = {"move": choose(prompt.view, conduct)}
                requests.put(bot_service_pb2.PlayRequest(actions=[action]))


if __name__ == "__main__":
    main(sys.argv[1])
