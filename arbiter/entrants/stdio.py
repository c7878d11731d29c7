"""A stdio bot: a command that reads a Prompt as a line of JSON, and writes its action as a line."""

import codecs
import re
import shlex
from contextlib import suppress
from pathlib import Path
from time import perf_counter
from typing import Any, Final

from arbiter.bots.loop import SeatedBot
from arbiter.core.game import View
from arbiter.core.refusal import Refusal
from arbiter.entrants.base import ProcessEntrant
from arbiter.entrants.diagnosis import diagnose
from arbiter.entrants.misconduct import Misconduct
from arbiter.entrants.process import BotProcess
from arbiter.entrants.stopwatch import Stopwatch
from arbiter.match.referee import Referee
from arbiter.tournament.results import Cause
from arbiter.wire.codec import Codec
from arbiter.wire.codecs import CODECS
from arbiter.wire.lines import prompt_line, read_action_line
from arbiter.wire.viewpoint import pack_prompt

_ONLY_ANSWERS: Final = "write one line for each prompt, and anything else to standard error"


class Conversation:
    """The lines to and from one process. After any Misconduct the two may be out of step, so replace both."""

    def __init__(self, process: BotProcess, start_seconds: float) -> None:
        self.process = process
        # How long the last answer took.
        self.seconds = 0.0
        self._start_seconds = start_seconds
        self.has_started = False

    def ask(self, prompt: bytes, codec: Codec, limit: float) -> Any:
        """The bot's action for a packed Prompt, legal or not."""
        process = self.process
        if self.has_started and process.has_reply(0):
            raise _unasked(process.receive(limit))
        request = prompt_line(prompt)
        # A bot that shares our core may have answered by the time that `send` returns.
        began = perf_counter()
        process.send(request)
        if not self.has_started:
            self._wait_for_start()
            began = perf_counter()
        try:
            reply = process.receive(limit)
        except Misconduct as misconduct:
            if misconduct.cause is not Cause.TIMEOUT:
                raise
            advice = "a bot must end each answer with a newline, and flush its standard output"
            raise Misconduct.seen(Cause.TIMEOUT, f"{misconduct}; {advice}") from None
        self.seconds = perf_counter() - began - process.delay
        line, _, more = reply.removeprefix(codecs.BOM_UTF8).partition(b"\n")
        if more or not process.has_read_request():
            raise _unasked(reply)
        try:
            return codec.read_action(read_action_line(line))
        except Refusal as refusal:
            # The line may be a stray one, with the answer still to come.
            detail = f"it answered {_quote(line)}: {refusal}"
            public = f"It wrote a line that is not an action; {_ONLY_ANSWERS}"
            raise Misconduct(Cause.ILLEGAL_ACTION, detail, public, out_of_step=True) from None

    def _wait_for_start(self) -> None:
        """Its clock starts once it has read its first prompt."""
        try:
            self.has_started = self.process.wait_until_read(self._start_seconds)
        except Misconduct as misconduct:
            if self.process.has_read_request():
                raise
            raise misconduct.at_start("before it read a prompt") from None
        if not self.has_started:
            detail = f"it did not read its first prompt within {self._start_seconds:g} s"
            raise Misconduct.seen(Cause.NO_START, f"{detail}; a bot must read a line, answer it and flush")


def _quote(written: bytes) -> str:
    return repr(written[:200].decode(errors="replace"))


def _unasked(written: bytes) -> Misconduct:
    detail = f"it wrote a line that was not asked for, in {_quote(written)}; {_ONLY_ANSWERS}"
    # A runtime may say on standard output why it cannot go on.
    public = diagnose(written.decode(errors="replace"))
    return Misconduct(
        Cause.FLOOD, detail, public or f"It wrote a line that was not asked for; {_ONLY_ANSWERS}"
    )


def _check_script(program: Path) -> None:
    """The system would only say that the file is missing, or is no program."""
    with suppress(OSError), program.open("rb") as file:
        if re.match(rb"\xef\xbb\xbf#!|#!.*\r\n", file.read(256)):
            advice = "save it with LF line endings and no byte order mark"
            raise Misconduct.seen(Cause.NO_START, f"its #! line is in the form that Windows writes; {advice}")


class StdioEntrant(ProcessEntrant):
    _conversation: Conversation

    def start(self) -> None:
        if self.process is None:
            command = shlex.split(self.program.entrant.source)
            if "/" in command[0]:
                _check_script(Path(self.program.home, command[0]))
            self._conversation = Conversation(self.launch(command, {}), self.start_seconds)

    def sit(self, referee: Referee, seat: int, watch: Stopwatch) -> SeatedBot:
        codec = CODECS[referee.header.setup.game.name]
        self._conversation.process.begin_match()
        told = 0

        def act(_: View) -> Any:
            nonlocal told
            after, told = told, len(referee.events)
            prompt = pack_prompt(referee.header.match_id, referee, codec, seat, after, told, 0)
            try:
                action = self._ask(
                    prompt, codec, follows_a_match=not after and self._conversation.has_started
                )
            except Misconduct as misconduct:
                if misconduct.cause is Cause.TIMEOUT:
                    watch.add(self.decision_seconds)
                raise
            watch.add(self._conversation.seconds)
            return action

        return SeatedBot(act, reads_history=False)

    def _ask(self, prompt: bytes, codec: Codec, follows_a_match: bool) -> Any:
        try:
            return self._conversation.ask(prompt, codec, self.decision_seconds)
        except Misconduct as misconduct:
            if not follows_a_match or misconduct.cause not in (Cause.FLOOD, Cause.ILLEGAL_ACTION):
                raise
        # The stray line may be left from the match before, so only a new process's answer counts.
        self.stop()
        self.start()
        return self._conversation.ask(prompt, codec, self.decision_seconds)
