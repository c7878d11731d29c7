"""A Color Clash bot: it tries each of its plays on many guesses at the hidden cards."""

from arbiter_client import house_bot
from arbiter_client.color_clash import ColorClashView, Move


class LookAhead:
    def act(self, view: ColorClashView) -> Move:
        usual: Move = house_bot("color-clash", "strategist").act(view)
        seat, plays = view.seat or 0, view.legal_moves[:-1]
        # The usual move starts ahead, so that noise alone does not unseat it.
        points = {move: float(move == usual) for move in plays}
        for _ in range(100 if len(plays) > 1 else 0):
            sample = view.sample(view.rng)
            for move in plays:
                state = sample.copy()
                state.apply(move)
                state.play_out("strategist", max_moves=12)
                end = state.view(seat)
                if end.score == view.score:
                    # The hand goes on, so count the share of the cards that the others hold.
                    points[move] += 1 - len(end.hand) / sum(end.hand_sizes)
                else:
                    points[move] += end.score[seat] - view.score[seat]
        return max(plays, key=points.__getitem__, default=usual)
