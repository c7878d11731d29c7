"""Why the arbiter says no: a stable reason, its status code, and a sentence to act on."""

from enum import Enum, IntEnum


class Code(IntEnum):
    """The canonical gRPC status codes that a refusal may carry."""

    UNKNOWN = 2
    INVALID_ARGUMENT = 3
    NOT_FOUND = 5
    ALREADY_EXISTS = 6
    PERMISSION_DENIED = 7
    RESOURCE_EXHAUSTED = 8
    FAILED_PRECONDITION = 9
    ABORTED = 10
    UNIMPLEMENTED = 12
    INTERNAL = 13
    UNAVAILABLE = 14
    DATA_LOSS = 15
    UNAUTHENTICATED = 16


class Reason(Enum):
    """A stable cause of refusal. Each part of the arbiter lists its own in a subclass.

    A member's name goes on the wire and never changes; its meaning goes into the API reference.
    """

    def __init__(self, code: Code, meaning: str) -> None:
        self.code = code
        self.meaning = meaning


class General(Reason):
    """Reasons that any call may meet."""

    INVALID_REQUEST = Code.INVALID_ARGUMENT, "A field is missing, too long or out of range."
    INVALID_SETTINGS = Code.INVALID_ARGUMENT, "The game's settings or the number of seats break its rules."
    INVALID_ACTION = Code.INVALID_ARGUMENT, "The action is unset, unknown, or belongs to another game."
    LIMIT_REACHED = Code.RESOURCE_EXHAUSTED, "One of the server's limits was reached; the message names it."
    STORE_UNAVAILABLE = Code.UNAVAILABLE, "The store did not confirm the call. Send it again."
    INTERNAL_ERROR = Code.INTERNAL, "A fault in the arbiter, which its log describes. Please report it."
    OUT_OF_RESOURCES = Code.UNAVAILABLE, "The server is short of workers, memory or files. Try again later."
    SHUTTING_DOWN = Code.UNAVAILABLE, "The server is stopping. Send the call again."


class Refusal(Exception):
    """Input that was turned down. Raising one changes nothing, and its message reveals nothing hidden."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = message

    def __str__(self) -> str:
        return self.message


def invalid_request(message: str) -> Refusal:
    return Refusal(General.INVALID_REQUEST, message)
