"""Color Clash, the shedding game. The rules are in position.py."""

from arbiter.games.color_clash.cards import Card, Color, Move, Shape, Symbol
from arbiter.games.color_clash.game import COLOR_CLASH, Settings
from arbiter.games.color_clash.view import ColorClashView

__all__ = ["COLOR_CLASH", "Card", "Color", "ColorClashView", "Move", "Settings", "Shape", "Symbol"]
