"""Keeps matches going through faults, and checks every acknowledged action against the records."""

import asyncio
import random
from collections import Counter
from contextlib import suppress

import grpc

from arbiter.match.record import verify
from arbiter.v1.bot_service_pb2 import PlayAction, PlayRequest
from arbiter.wire.record import read_record


class Load:
    """Plays every seat of its matches on one stream, with random moves. If `endless`, none is a win."""

    def __init__(self, seed, endless=False):
        self.created, self.finished = [], set()
        # Both by match id, until the match has been checked. A match's moves are by decision.
        self.tokens, self.moves = {}, {}
        self.acknowledged = 0
        # (match id, decision) for each acknowledged action that the server has turned out not to have.
        self.lost = set()
        self.refusals = Counter()
        self._rng, self._endless = random.Random(seed), endless

    async def top_up(self, client, count, hands=1):
        if (missing := count - len(self.tokens) + len(self.finished)) > 0:
            template = {"colorClash": {"handsToWin": hands}, "seats": [{}] * 3}
            for created in (await client.CreateMatches(template=template, count=missing)).created:
                id = created.match.id
                self.created.append(id)
                self.tokens[id], self.moves[id] = created.seat_tokens, {}

    async def play(self, client):
        """Returns when every match is over. After a refusal or a broken stream it starts a new stream."""
        while len(self.finished) < len(self.tokens):
            stream = client.Play()
            try:
                with suppress(grpc.RpcError, asyncio.InvalidStateError):
                    await self._play_on(stream)
            finally:
                stream.cancel()
            await asyncio.sleep(0.05)

    async def abort(self, client):
        for id in self.tokens.keys() - self.finished:
            # Reading it first has the server notice any loss.
            await client.view(id)
            await client.AbortMatch(matchId=id)

    async def check_finished(self, client):
        """Verifies the finished matches, compares them with what was acknowledged, and forgets them."""
        for id in self.finished:
            record = (await client.GetRecord(matchId=id)).record
            verify(read_record(record))
            stored = {entry.act.decision: entry.act.action.move for entry in record.inputs}
            self.lost |= {(id, decision) for decision, _ in self.moves.pop(id).items() - stored.items()}
            del self.tokens[id]
        self.finished.clear()

    async def _play_on(self, stream):
        unfinished = [tokens for id, tokens in self.tokens.items() if id not in self.finished]
        attachments = [{"seat_token": token} for tokens in unfinished for token in tokens]
        await stream.write(PlayRequest(attachments=attachments))
        unsettled, batch_id = {}, 0
        while len(self.finished) < len(self.tokens):
            response = await stream.read()
            if response.refusals:
                self._note_refusals(response.refusals)
                return
            for settled in [each for each in unsettled if each <= response.settled_batch_id]:
                for action in unsettled.pop(settled):
                    self.moves[action.match_id][action.decision] = action.action.move
                    self.acknowledged += 1
            self.finished |= {one.match_id for one in response.prompts if one.view.HasField("result")}
            if actions := [self._answer(one) for one in response.prompts if one.view.to_act]:
                batch_id += 1
                unsettled[batch_id] = actions
                await stream.write(PlayRequest(actions=actions, batch_id=batch_id))

    def _answer(self, prompt):
        id, view = prompt.match_id, prompt.view
        # Making the same move again would hide its loss from the record's check.
        if self.moves[id].pop(view.decision, None) is not None:
            self.lost.add((id, view.decision))
        # The last is to draw or pass, which would make matches far longer.
        *plays, move = view.color_clash.legal_moves
        if plays and not (self._endless and len(view.color_clash.hand) == 1):
            move = self._rng.choice(plays)
        return PlayAction(match_id=id, seat=prompt.seat, decision=view.decision, action={"move": move})

    def _note_refusals(self, refusals):
        self.refusals.update(refusal.reason for refusal in refusals)
        for id in {refusal.match_id for refusal in refusals if refusal.reason == "MATCH_NOT_FOUND"}:
            self.lost |= {(id, decision) for decision in self.moves.pop(id)}
            del self.tokens[id]


async def results_of(client, count, cursor=""):
    """The ids of the next `count` matches in the results feed, or more if they come in one message."""
    stream, ids = client.WatchResults(afterCursor=cursor), []
    while len(ids) < count:
        ids += [match.id for match in (await stream.read()).matches]
    stream.cancel()
    return ids
