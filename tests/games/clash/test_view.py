import json

import pytest
from click.testing import CliRunner

from arbiter.cli import arbiter
from arbiter.games.clash import CLASH
from arbiter_client import ArbiterError, house_bot, play_locally
from arbiter_client.clash import Deck, DeckCard


def view_of(**settings):
    return CLASH.start(CLASH.load_settings(settings), 2, b"", []).view(0)


def fielding(deck):
    return type("Bot", (), {"act": lambda self, view: deck})


def decks(view, count):
    return [house_bot("clash", "strategist").act(view) for _ in range(count)]


def test_a_decks_faults_are_those_that_the_referee_gives():
    view = view_of()
    (legal,) = decks(view, 1)
    illegal = Deck([DeckCard("nobody", level=100), *legal.cards[:3]])
    with pytest.raises(ArbiterError) as refusal:
        play_locally("clash", [fielding(illegal), "random"])
    assert refusal.value.message.endswith("not legal: " + "; ".join(view.faults(illegal)))
    assert (len(view.faults(illegal)) >= 3, view.faults(legal)) == (True, [])
    assert view.faults(["a list"]) == ["a Clash action is a Deck, not list"]


@pytest.mark.parametrize("collapse", [{}, {"collapse": "round-end"}])
def test_a_fight_ends_as_the_match_with_its_seed_does(collapse):
    view = view_of(**collapse)
    for seed in range(60):
        a, b = decks(view, 2)
        match = play_locally("clash", [fielding(a), fielding(b)], seed=seed, settings=collapse)
        assert view.fight(a, b, seed) == match.winner


def test_odds_are_those_of_the_deck_command(tmp_path):
    view = view_of()
    a = Deck([card.card_id for card in decks(view, 1)[0].cards])
    b = Deck(a.cards[::-1])
    for name, deck in ("a", a), ("b", b):
        (tmp_path / f"{name}.csv").write_text("\n".join(["id", *(card.card_id for card in deck.cards)]))
    files = [str(tmp_path / f"{name}.csv") for name in "ab"]
    printed = CliRunner().invoke(arbiter, ["deck", "odds", *files, "--battles", "200", "--format", "json"])
    odds, theirs = view.odds(a, b, battles=200), json.loads(printed.stdout)["odds"]
    assert (odds.wins, odds.losses) == (theirs["wins"], theirs["losses"])
    assert odds.wins == [view.fight(a, b, f"odds/{number}") for number in range(200)].count(0)


def test_a_deck_that_cannot_fight_is_refused_with_its_fault():
    view = view_of()
    (deck,) = decks(view, 1)
    for arguments, words in [
        ((deck, Deck(["nobody"])), "opponent: card 0: .nobody. is not in the catalog"),
        ((["a list"], deck), "is a Deck, not list"),
        ((Deck([DeckCard(deck.cards[0].card_id, 0, [0] * 6)]), deck), "Traits of ints"),
        ((deck, deck, 0), "at least 1"),
        ((deck, deck, 1, view.rng), "a seed is text or a whole number.* not Rng"),
    ]:
        with pytest.raises(ArbiterError, match=words):
            view.odds(*arguments)
