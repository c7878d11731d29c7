"""Why Clash refuses an action."""

from arbiter.core.refusal import Code, Reason


class ClashReason(Reason):
    """Reasons about Clash decks."""

    INVALID_DECK = (
        Code.INVALID_ARGUMENT,
        "The deck or line-up breaks the rules. The message lists every fault.",
    )
    CARD_NOT_OWNED = (
        Code.INVALID_ARGUMENT,
        "The deck is beyond its player's collection. The message names each card.",
    )
