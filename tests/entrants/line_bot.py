"""A Color Clash stdio bot, which behaves as its argument says."""

import json
import sys
import time

conduct = sys.argv[1]
if conduct == "starts-slowly":
    time.sleep(2)
seen = {}
for line in sys.stdin:
    prompt = json.loads(line)
    view = prompt["view"]
    events = seen.setdefault((prompt["matchId"], prompt["seat"]), [])
    if conduct == "signs-off" and not events and len(seen) > 1:
        # As late as a line about the match before can come.
        print("good game", flush=True)
    events += [event["revision"] for event in prompt["events"]]
    assert events == list(range(1, view["revision"] + 1))
    move = view["colorClash"]["legalMoves"][0]
    print("thinking aloud", file=sys.stderr)
    answers = {
        "uses-json": json.dumps({"move": move}) + "\r\n",
        "forgets-the-newline": move,
        "babbles": "draw\n",
        "garbles": '{"move": }\n',
        "cheats": "MOVE_PASS\n",
        "repeats": f"{move}\n{move}\n",
        "rambles": "x" * 100_000,
    }
    if conduct == "exits":
        sys.exit(4)
    sys.stdout.buffer.write(answers.get(conduct, f"{move}\n").encode())
    if conduct != "never-flushes":
        sys.stdout.buffer.flush()
