"""A user's Python bot as a worker sees it: a child that is sent views, and is held to the decision time."""

import contextlib
import copy
import io
import json
import os
import pickle
import select
import sys
import time
from collections.abc import Callable
from typing import Any, Final

from arbiter.core.game import View
from arbiter.core.randomness import derive
from arbiter.core.refusal import General, Refusal
from arbiter.offline.entrants.process import START_SECONDS, Child, Misconduct
from arbiter.offline.job import Tournament
from arbiter.tournament.results import Cause

_MAX_REPLY_BYTES: Final = 1 << 20
_REQUESTS_A_PICKLER: Final = 4000


class _Requests:
    """One pickler serves many requests, so that a card, a shared event or a catalog is sent only once."""

    def __init__(self) -> None:
        self._buffer = io.BytesIO()
        self._pickler = pickle.Pickler(self._buffer)
        self._count = 0

    def encode(self, request: object) -> bytes:
        self._buffer.seek(0)
        self._buffer.truncate()
        self._pickler.dump(request)
        self._count += 1
        if self._count % _REQUESTS_A_PICKLER == 0:
            # Both ends hold on to all that was sent, so now and then None tells the child to start afresh.
            self._pickler.dump(None)
            self._pickler = pickle.Pickler(self._buffer)
        return self._buffer.getvalue()


class PythonPlayer:
    def __init__(self, tournament: Tournament, entrant: int) -> None:
        self._tournament = tournament
        self._entrant = entrant
        self._game = tournament.setup.game
        self._limit = tournament.plan.decision_ms / 1000
        self._child: Child | None = None
        self._requests = self._replies = -1
        self._encoder = _Requests()
        self._output = ""

    def check(self) -> None:
        """Raises a Refusal if the reference leads to no bot. A bot that fails by itself passes."""
        try:
            with contextlib.suppress(Misconduct):
                kind, text = self._launch()
                if kind == "unloadable":
                    raise Refusal(General.INVALID_REQUEST, text)
        finally:
            self.stop()

    def start(self) -> None:
        if self._child is None:
            try:
                kind, text = self._launch()
            except Misconduct as misconduct:
                raise Misconduct(Cause.NO_START, f"while it was loading, {misconduct.detail}") from None
            if kind != "ready":
                raise Misconduct(Cause.NO_START, text)

    def sit(self, seed: bytes, seat: int) -> Callable[[View], Any]:
        assert self._child is not None
        self._child.begin_match()
        new_match_seed: int | None = int.from_bytes(derive(seed, f"python/{seat}"))
        told = 0

        def act(view: View) -> Any:
            nonlocal new_match_seed, told
            # These two change from one decision to the next, so they must not be sent as the same object.
            history, view.history, view.rng = view.history, (), copy.copy(view.rng)
            request = new_match_seed, history[told:], view
            new_match_seed, told = None, len(history)
            kind, text = self._ask(request, self._limit)
            if kind == "action":
                return self._game.load_action(text)
            raise Misconduct(Cause.CRASH if kind == "crash" else Cause.ILLEGAL_ACTION, text)

        return act

    def take_output(self) -> str:
        output, self._output = self._output, ""
        return self._child.take_output() if self._child else output

    def stop(self) -> None:
        if self._child:
            self._output = self._child.take_output()
            self._child.close()
            self._child = None
            os.close(self._requests)
            os.close(self._replies)

    def _launch(self) -> tuple[str, str]:
        tournament, self._encoder = self._tournament, _Requests()
        (its_requests, self._requests), (self._replies, its_replies) = os.pipe(), os.pipe()
        os.set_blocking(self._requests, False)
        its_ends = its_requests, its_replies
        # Unbuffered, so that its last words are not lost; a fixed hash seed, so that sets keep their order.
        command = [
            sys.executable,
            "-u",
            "-P",
            "-m",
            "arbiter.offline.entrants.python_child",
            *map(str, its_ends),
        ]
        try:
            self._child = Child(command, tournament.directory, {"PYTHONHASHSEED": "0"}, its_ends)
        finally:
            for end in its_ends:
                os.close(end)
        reference = tournament.plan.entrants[self._entrant].source
        request = sys.path, pickle.dumps(self._game), reference, tournament.sources.get(self._entrant)
        return self._ask(request, max(START_SECONDS, self._limit))

    def _ask(self, request: object, limit: float) -> tuple[str, str]:
        assert self._child is not None
        unsent, reply = self._send(self._encoder.encode(request)), b""
        deadline = time.monotonic() + limit
        poll = select.poll()
        poll.register(self._child.output_fd, select.POLLIN)
        poll.register(self._replies, select.POLLIN)
        while True:
            left = deadline - time.monotonic()
            # It looks once more after the deadline, so that our own delay is not held against the bot.
            ready = dict(poll.poll(1 if unsent else max(0.0, left * 1000)))
            if self._child.output_fd in ready:
                self._child.drain()
            if self._replies in ready:
                chunk = os.read(self._replies, 1 << 16)
                reply += chunk
                if chunk.endswith(b"\n") or len(reply) > _MAX_REPLY_BYTES:
                    return _parse(reply)
                if not chunk:
                    poll.unregister(self._replies)
            if left <= 0:
                raise Misconduct.timeout(limit)
            unsent = unsent and self._send(unsent)

    def _send(self, data: bytes) -> bytes:
        """Never blocks, and returns what did not fit."""
        try:
            return data[os.write(self._requests, data) :]
        except (BlockingIOError, BrokenPipeError):
            return data


def _parse(reply: bytes) -> tuple[str, str]:
    try:
        kind, text = json.loads(reply)
    except (ValueError, TypeError):
        raise Misconduct(Cause.FLOOD, "it wrote into the pipe that carries its actions") from None
    return str(kind), str(text).encode(errors="replace").decode()
