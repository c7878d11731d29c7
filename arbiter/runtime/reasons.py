"""Why a call may not reach a match or a seat."""

from arbiter.core.refusal import Code, Reason


class Access(Reason):
    """Reasons about who is calling, and what exists."""

    MATCH_NOT_FOUND = Code.NOT_FOUND, "No match has this id, or retention has deleted it."
    MATCH_SET_ASIDE = Code.DATA_LOSS, "The stored match is damaged. The server's log says why."
    MATCH_REWOUND = Code.ABORTED, "A failover lost the match's last moves. Read it again from the start."
    PLAYER_NOT_FOUND = Code.NOT_FOUND, "No player has this id or external id."
    PLAYER_REVOKED = Code.FAILED_PRECONDITION, "The player has been revoked, and gets no more keys."
    EXTERNAL_ID_TAKEN = Code.ALREADY_EXISTS, "Another player has this external id."
    KEY_NOT_FOUND = Code.NOT_FOUND, "The player has no key with this id."
    SIGNING_KEY_DAMAGED = Code.DATA_LOSS, "The store's signing key is damaged. An operator must replace it."
    UNKNOWN_HOUSE_BOT = Code.INVALID_ARGUMENT, "The game has no house bot of this name."
    TOKEN_REQUIRED = Code.UNAUTHENTICATED, "The call needs a seat token or a key, and has none."
    WRONG_TOKEN = Code.UNAUTHENTICATED, "The seat token, key or invitation code is unknown or revoked."
    NOT_YOUR_SEAT = Code.PERMISSION_DENIED, "The token or key is valid, but not for this seat."
    SEAT_REQUIRED = Code.INVALID_ARGUMENT, "The caller has several seats in the match, and named none."
    OPERATOR_ONLY = Code.PERMISSION_DENIED, "The call needs an operator key."
    PLAYER_ONLY = Code.PERMISSION_DENIED, "The call needs a player key."
    GUESTS_OFF = Code.PERMISSION_DENIED, "The server was not started with `--guests`."
    FIXED_NAMES = Code.PERMISSION_DENIED, "The server has `--fixed-names`, so only an operator gives a name."
    NO_SPECTATORS = Code.PERMISSION_DENIED, "Only the match's seats and operators may see it."
    REQUEST_ID_REUSED = Code.ALREADY_EXISTS, "The `request_id` was used for a different request."
    DEAL_IN_PLAY = Code.FAILED_PRECONDITION, "The record waits for other matches that share its seed."
    CURSOR_EXPIRED = Code.FAILED_PRECONDITION, "Retention has deleted results that follow this cursor."
    CURSOR_UNDONE = Code.FAILED_PRECONDITION, "A failover or a restore has lost the result at this cursor."
    CANNOT_BE_RATED = (
        Code.INVALID_ARGUMENT,
        "A rated match needs a clock, no seed, distinct non-guest players.",
    )
    NOT_INVITED = Code.PERMISSION_DENIED, "No invitation to the match is addressed to the caller's player."
    NO_REMATCH = Code.FAILED_PRECONDITION, "A seat had no player to invite, or the mode's seats have changed."
    MODE_NOT_FOUND = Code.NOT_FOUND, "No mode has this name, or an operator has deleted it."
    TERMS_NOT_OFFERED = Code.INVALID_ARGUMENT, "The terms are not the named mode's, or no rated mode's."
    ALREADY_PLAYING = Code.FAILED_PRECONDITION, "The player is in a rated quick match that is not over."
    NO_OPPONENT = Code.ABORTED, "Nobody else asked for such a quick match in time."
