"""Each seat's chance of winning through a finished match, and how much of each change was luck.

The luck of a deal or a draw is the chance just after it, less the chance that was to be expected of it. So it
averages zero whatever the bots do. docs/statistics.md explains the method.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Final, NamedTuple, TypeAlias, final

from arbiter.core.randomness import Rng, derive
from arbiter.games.color_clash.bots.strategist import Strategist
from arbiter.games.color_clash.codes import DRAW
from arbiter.games.color_clash.events import Drew, HandStarted, Left
from arbiter.games.color_clash.lookahead.simulation import (
    deal_again,
    end_match_with_this_hand,
    reseed,
    shuffle_draw_pile,
)
from arbiter.games.color_clash.lookahead.state import State
from arbiter.games.color_clash.position import ColorClashPosition
from arbiter.games.color_clash.whole_events import WholePenalty
from arbiter.match.act import Act
from arbiter.match.record import Record
from arbiter.match.referee import Referee
from arbiter.match.replay import steps

PLAYOUTS: Final = 200
# A match with more inputs than this gets fewer playouts for each, in proportion.
INPUTS_AT_FULL_EFFORT: Final = 200

# By seat.
Chances: TypeAlias = list[float]


class Swing(NamedTuple):
    """The chances as a decision opens, or at the end, and the luck of the cards that have just come."""

    chances: Chances
    luck: Chances


def luck_of(match: Record | Referee) -> float:
    """Seat 0's luck over a whole match, in wins. With two seats, the other's is its opposite."""
    return sum([swing.luck[0] for swing in swings(match, only_luck=True)])


def swings(match: Record | Referee, only_luck: bool = False) -> list[Swing]:
    """One for each of the match's `steps`, or for only its deals and draws."""
    found: list[Swing] = []
    playouts = _Playouts(match)
    before: ColorClashPosition | None = None
    # Those of `before`, if they are known.
    chances: Chances | None = None
    for referee, events in steps(match):
        if not isinstance(referee.position, ColorClashPosition):
            return []
        position, kinds = referee.position.copy(), [type(event) for event in events]
        position.events.clear()
        # After the move that the playouts made too, they would only repeat themselves.
        if before is None or Left in kinds or not _moved_as_strategist(before, referee):
            chances = None
        expected: Chances | None = None
        if HandStarted in kinds:
            expected = playouts.chances(position, deal_again)
        elif before is not None and (Drew in kinds or WholePenalty in kinds):
            expected = chances or playouts.chances(before, _draw)
        if expected is not None:
            chances = playouts.chances(position)
            found.append(Swing(chances, [chance - expected[seat] for seat, chance in enumerate(chances)]))
        elif not only_luck:
            chances = chances or playouts.chances(position)
            found.append(Swing(chances, [0.0] * position.seats))
        before = position
    return found


def _moved_as_strategist(before: ColorClashPosition, referee: Referee) -> bool:
    last = referee.inputs[-1]
    return isinstance(last, Act) and last.action == Strategist().move_at(before, Rng(b""))


def _draw(position: ColorClashPosition) -> None:
    position.make(DRAW)


@final
class _Playouts:
    """Playout N of every position shuffles alike, so that most of the noise cancels between positions."""

    def __init__(self, match: Record | Referee) -> None:
        count = min(PLAYOUTS, 1 + PLAYOUTS * INPUTS_AT_FULL_EFFORT // (1 + len(match.inputs)))
        key = derive(match.header.secret, "luck")
        self._seeds: Final = [derive(key, str(number)) for number in range(count)]
        self._rngs: Final = [Rng(seed) for seed in self._seeds]

    def chances(
        self, position: ColorClashPosition, first: Callable[[ColorClashPosition], None] | None = None
    ) -> Chances:
        """With the draw pile shuffled afresh, `first` done, and then the strategist in every seat."""
        if position.winner is not None:
            return [float(seat == position.winner) for seat in range(position.seats)]
        hands_won = [0] * position.seats
        for seed, rng in zip(self._seeds, self._rngs, strict=True):
            rng.start(0)
            playout = position.copy()
            reseed(playout, seed)
            shuffle_draw_pile(playout, rng)
            end_match_with_this_hand(playout)
            if first is not None:
                first(playout)
            hands_won[State(playout).play_out("strategist", rng) or 0] += 1
        return _match_chances(position, [won / len(self._seeds) for won in hands_won])


def _match_chances(position: ColorClashPosition, hand_chances: Chances) -> Chances:
    """Later hands are taken to be even."""
    playing = [seat for seat in range(position.seats) if seat not in position.left_seats]
    chances = [0.0] * position.seats
    for winner in playing:
        needs = [position.hands_to_win - position.score[seat] - (seat == winner) for seat in playing]
        for place, seat in enumerate(playing):
            rivals = tuple(sorted(needs[:place] + needs[place + 1 :]))
            chances[seat] += hand_chances[winner] * _race(needs[place], rivals)
    return chances


@lru_cache(maxsize=8192)
def _race(need: int, rivals: tuple[int, ...]) -> float:
    """The chance of winning `need` even hands before any rival wins what it needs, the least first."""
    if need == 0 or rivals[0] == 0:
        return float(need == 0)
    total = _race(need - 1, rivals)
    for place, rival in enumerate(rivals):
        total += _race(need, tuple(sorted([*rivals[:place], rival - 1, *rivals[place + 1 :]])))
    return total / (1 + len(rivals))
