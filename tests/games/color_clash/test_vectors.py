import json
from pathlib import Path

import pytest

from arbiter.core.log import digest_of, log_of
from arbiter.core.randomness import Stream, seed_from_text
from arbiter.games.color_clash import COLOR_CLASH, Settings
from arbiter.match.act import Act
from arbiter.match.header import Header, Seat, Setup
from arbiter.match.inputs import Leave
from arbiter.match.referee import Referee

HERE = Path(__file__).parent
VECTORS = [json.loads(line) for line in (HERE / "../../vectors/color-clash.jsonl").read_text().splitlines()]
POLICIES = {
    "any": lambda legal, stream: legal[stream.below(len(legal))],
    "first": lambda legal, stream: legal[0],
    "eager": lambda legal, stream: legal[stream.below(max(1, len(legal) - 1))],
    "hoard": lambda legal, stream: legal[stream.below(len(legal))] if stream.below(8) == 0 else legal[-1],
}


def play(vector):
    seed = seed_from_text(vector["seed"])
    setup = Setup(COLOR_CLASH, Settings(vector["hands_to_win"]))
    referee = Referee(Header("vector", setup, (Seat(),) * vector["seats"], bytes(32), chosen_seed=seed))
    policy, stream = POLICIES[vector["policy"]], Stream(seed, "vector")
    actions = 0
    while True:
        for count, seat in vector["leaves"]:
            if count == actions and referee.result is None:
                referee.play([Leave(seat)])
        if referee.result is not None:
            return log_of(referee.events)
        (seat,) = referee.to_act
        referee.play([Act(seat, referee.decision, policy(referee.position.view(seat).legal_moves, stream))])
        actions += 1


@pytest.mark.parametrize("vector", VECTORS, ids=lambda vector: vector["seed"])
def test_a_vector_gives_its_log(vector):
    log = play(vector)
    assert (len(log), digest_of(log)) == (vector["lines"], vector["digest"])
