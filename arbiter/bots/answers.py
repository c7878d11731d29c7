"""Judges what a user's Python bot returns, in the same way wherever the bot runs."""

from typing import Any

from arbiter.core.game import AnyGame, View
from arbiter.core.refusal import General, Refusal


def action_of(answer: object, view: View, game: AnyGame) -> Any:
    """The action that `answer` equals, legal or not. If there is none, the Refusal says what to return."""
    try:
        return game.action_from(answer)
    except Refusal as refusal:
        legal = getattr(view, "legal_moves", None)
        advice = f"; return one of view.legal_moves: {legal!r:.1000}" if legal else ""
        raise Refusal(General.INVALID_ACTION, f"act() returned {answer!r:.1000}: {refusal}{advice}") from None
