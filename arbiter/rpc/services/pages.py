"""What the RPCs that list share: a page's size and token, and a page of matches."""

from collections.abc import Sequence
from typing import Any, Final, Protocol

from arbiter.core.refusal import General, Refusal
from arbiter.rpc.caller import Caller
from arbiter.rpc.services.match_messages import write_match
from arbiter.runtime.costs.slicing import slices
from arbiter.runtime.matches.registry import Matches
from arbiter.store.database import FIRST_PAGE
from arbiter.store.history import MatchPage

DEFAULT_PAGE_SIZE: Final = 50
MAX_PAGE_SIZE: Final = 200
MATCHES_A_SLICE: Final = 25


class Numbered(Protocol):
    @property
    def number(self) -> int: ...


def page_size_of(request: Any) -> int:
    return int(min(request.page_size or DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE))


def unknown_page_token() -> Refusal:
    return Refusal(General.INVALID_REQUEST, "page_token is not one that this server gave")


class Page:
    """A page of rows, newest first. Its token is the number of the last row of the page before."""

    def __init__(self, request: Any) -> None:
        token = request.page_token
        if token and not (token.isascii() and token.isdigit() and len(token) <= 18):
            raise unknown_page_token()
        self.before = int(token) if token else FIRST_PAGE
        self.size = page_size_of(request)
        # One row more than the page shows whether another page follows.
        self.rows_to_read = self.size + 1

    def next_token(self, rows: Sequence[Numbered]) -> str:
        return str(rows[self.size - 1].number) if len(rows) > self.size else ""


async def write_page(matches: Matches, page: MatchPage, caller: Caller, out: Any) -> None:
    async for rows in slices(page.matches, MATCHES_A_SLICE):
        for listing in await matches.listings(rows):
            write_match(listing, out.matches.add(), caller.stands_for_operator)
    out.next_page_token = str(page.next_before or "")
