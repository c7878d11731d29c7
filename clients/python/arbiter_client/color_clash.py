"""What a Color Clash bot sees and answers with: a ColorClashView in, and a Move out."""

from arbiter.games.color_clash import Card, Color, ColorClashView, Move, Symbol
from arbiter.games.color_clash.events import (
    Clashed,
    Dealt,
    Drew,
    HandStarted,
    HandWon,
    Left,
    MatchWon,
    Opened,
    Passed,
    PenaltyAimed,
    PenaltyTaken,
    Played,
    Reshuffled,
    Reversed,
    Skipped,
)
from arbiter.games.color_clash.lookahead.state import State

__all__ = [
    "Card",
    "Clashed",
    "Color",
    "ColorClashView",
    "Dealt",
    "Drew",
    "HandStarted",
    "HandWon",
    "Left",
    "MatchWon",
    "Move",
    "Opened",
    "Passed",
    "PenaltyAimed",
    "PenaltyTaken",
    "Played",
    "Reshuffled",
    "Reversed",
    "Skipped",
    "State",
    "Symbol",
]
