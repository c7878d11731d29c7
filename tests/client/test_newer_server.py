"""A real server whose prompts are altered on their way out, into what a later version might send."""

import pytest

from arbiter.rpc.services.prompts import Prompter
from arbiter.v1.bot_service_pb2 import PlayResponse
from arbiter_client import ArbiterError, play_locally
from arbiter_client.color_clash import Played
from tests.client.bots import RANDOM, First, collect, create

# Field 1999, holding an empty message.
UNKNOWN_FIELD = b"\xfa\x7c\x00"


@pytest.fixture
def alter(monkeypatch):
    def install(change):
        original = Prompter.next_response

        def next_response(self):
            response = PlayResponse.FromString(original(self))
            response.MergeFromString(UNKNOWN_FIELD)
            for prompt in response.prompts:
                change(prompt)
            return response.SerializeToString()

        monkeypatch.setattr(Prompter, "next_response", next_response)

    return install


def new_kind(event):
    event.ClearField("color_clash")
    event.MergeFromString(UNKNOWN_FIELD)


def new_kind_in_the_game(event):
    event.color_clash.Clear()
    event.color_clash.MergeFromString(UNKNOWN_FIELD)


def new_card(event):
    event.color_clash.played.card = 999


@pytest.mark.parametrize("change", [new_kind, new_kind_in_the_game, new_card])
async def test_an_event_that_the_sdk_does_not_know_is_skipped(client, alter, change):
    alter(lambda prompt: [change(event) for event in prompt.events if event.color_clash.HasField("played")])
    match_id, tokens = await create(client, seed="new")
    result, _ = await collect(client.play(First, tokens))
    log, revision = (await client.get_record(match_id)).log, (await client.get_match(match_id)).view.revision
    assert not any(isinstance(event, Played) for event in result.history)
    assert len(result.history) == revision - sum(line.startswith("play ") for line in log)


async def test_unknown_fields_and_enum_values_in_a_view_are_skipped(client, alter):
    def change(prompt):
        for message in prompt, prompt.view, prompt.view.color_clash, *prompt.events:
            message.MergeFromString(UNKNOWN_FIELD)
        prompt.view.color_clash.hand.append(999)
        prompt.view.color_clash.legal_moves.insert(0, 999)

    alter(change)
    match_id, tokens = await create(client, seed="new")
    await collect(client.play(First, tokens))
    local = play_locally("color-clash", [First, First], seed="new")
    assert (await client.get_record(match_id)).digest == local.digest


async def test_a_clash_card_of_an_unknown_affinity_is_left_out_of_the_catalog(client, alter):
    alter(lambda prompt: prompt.view.clash.catalog.add(id="from-the-future", affinity=999))
    created = await client.create_match(clash={}, seats=[{}, {}], seed="new")
    await collect(client.play(RANDOM, created.seat_tokens, seed="new"))
    local = play_locally("clash", [RANDOM["clash"]] * 2, seed="new")
    assert (await client.get_record(created.match.id)).digest == local.digest


async def test_a_match_of_an_unknown_game_is_a_clear_error(client, alter):
    alter(lambda prompt: prompt.view.ClearField("color_clash"))
    with pytest.raises(ArbiterError, match="a game that this version of the SDK does not know"):
        await collect(client.play(First, (await create(client))[1]))
