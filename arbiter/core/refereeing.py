"""Why the referee refuses an input, whatever the game."""

from arbiter.core.refusal import Code, Reason


class Refereeing(Reason):
    """Reasons about the course of a match."""

    NOT_YOUR_TURN = Code.FAILED_PRECONDITION, "The seat does not owe the open decision."
    STALE_DECISION = Code.ABORTED, "`decision` is not the open one. Get the view again."
    ALREADY_ACTED = Code.FAILED_PRECONDITION, "The seat has sealed another action for this decision."
    SEAT_HAS_LEFT = Code.FAILED_PRECONDITION, "The seat has resigned or forfeited."
    STAND_IN_PLAYING = Code.FAILED_PRECONDITION, "The stand-in has the seat. Call DismissStandIn first."
    MATCH_NOT_STARTED = Code.FAILED_PRECONDITION, "The match is still waiting for seats."
    MATCH_OVER = Code.FAILED_PRECONDITION, "The match has finished or was aborted."
    MATCH_NOT_OVER = Code.FAILED_PRECONDITION, "A record, a replay or a rematch waits for the match's end."
    JOIN_NOT_NEEDED = Code.FAILED_PRECONDITION, "The match does not wait for this seat to join."
    ALREADY_JOINED = Code.FAILED_PRECONDITION, "The seat has joined with other entropy."
    WRONG_COMMITMENT = Code.INVALID_ARGUMENT, "Entropy came without the match's own commitment."
    INVITATION_USED = Code.FAILED_PRECONDITION, "Someone has already taken the invitation's seat."
