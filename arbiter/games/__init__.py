"""The games that the arbiter referees, by name."""

from arbiter.core.game import AnyGame
from arbiter.games.clash import CLASH
from arbiter.games.color_clash import COLOR_CLASH

GAMES: dict[str, AnyGame] = {COLOR_CLASH.name: COLOR_CLASH, CLASH.name: CLASH}
