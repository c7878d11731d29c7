"""Why a Color Clash move is refused."""

from arbiter.core.refusal import Code, Reason


class IllegalMove(Reason):
    """Reasons about a move in Color Clash."""

    CARD_NOT_HELD = Code.FAILED_PRECONDITION, "The seat does not hold the card."
    CARD_DOES_NOT_FIT = Code.FAILED_PRECONDITION, "The card has neither the color in play nor the top symbol."
    MUST_ANSWER_PENALTY = Code.FAILED_PRECONDITION, "A penalty waits: play a Surge, Storm or Mirror, or draw."
    ONLY_DRAWN_CARD = Code.FAILED_PRECONDITION, "After a draw, only the drawn card may be played."
    NOTHING_DRAWN_YET = Code.FAILED_PRECONDITION, "A seat may pass only after it has drawn."
    ALREADY_DREW = Code.FAILED_PRECONDITION, "The seat has drawn this turn: play that card or pass."
