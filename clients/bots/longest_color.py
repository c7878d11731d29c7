"""A Color Clash bot: it plays toward the color that it holds most of, and keeps its wild cards for last."""

from arbiter_client.color_clash import ColorClashView, Move


class LongestColor:
    def act(self, view: ColorClashView) -> Move:
        colors = [card.color for card in view.hand]
        plays = [
            (not move.card.is_wild, colors.count(move.color), move) for move in view.legal_moves if move.card
        ]
        return max(plays)[-1] if plays else view.legal_moves[-1]
