"""Bots that the SDK's tests play with, and short ways to seat them."""

import asyncio

from arbiter.bots import HOUSE_BOTS

RANDOM = {game: bots["random"].make for game, bots in HOUSE_BOTS.items()}
HOUSE = {"house_bot": "random"}


class First:
    def act(self, view):
        return view.legal_moves[0]


class Diarist:
    """Its moves depend on its own state, its history and its randomness, so any slip changes the log."""

    def __init__(self):
        self.calls = 0

    def act(self, view):
        self.calls += 1
        plays = view.legal_moves[:-1] or view.legal_moves
        return plays[(self.calls + len(view.history) + view.rng.below(7)) % len(plays)]


class Dreamer:
    """Its moves depend on the whole of a sample, and on that sample's future."""

    def act(self, view):
        state = view.sample(view.rng)
        state.play_out("random", max_moves=8)
        plays = view.legal_moves[:-1] or view.legal_moves
        return plays[sum(state.view(0).hand + state.view(1).hand) % len(plays)]


async def create(client, seats=({}, {}), hands=1, **fields):
    """A Color Clash match's id and tokens."""
    created = await client.create_match(color_clash={"hands_to_win": hands}, seats=seats, **fields)
    return created.match.id, list(created.seat_tokens)


async def collect(items, count=None):
    taken = []
    async with asyncio.timeout(90):
        async for item in items:
            taken.append(item)
            if len(taken) == count:
                await items.aclose()
    return taken
