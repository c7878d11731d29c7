"""What each player owns at a game, as text that only the game reads."""

from collections.abc import Collection
from typing import Final, NamedTuple

from arbiter.store.database import Database, Sql

_READ: Final = (
    "SELECT player_id, game, body FROM given CROSS JOIN collections"
    " WHERE player_id = wanted AND game = its_game"
)


class Owner(NamedTuple):
    player_id: str
    game: str


class CollectionStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def replace(self, owner: Owner, text: str) -> bool:
        """False if there is no such player."""

        def work(sql: Sql) -> bool:
            # An update, to lock the row: a collection must not outlive a deleted player.
            if not sql.run("UPDATE players SET revoked = revoked WHERE id = ? RETURNING 1", owner.player_id):
                return False
            sql.send(
                "INSERT INTO collections VALUES (?, ?, ?)"
                " ON CONFLICT (player_id, game) DO UPDATE SET body = excluded.body",
                *(*owner, text),
            )
            return True

        return await self._database.write(work)

    async def read(self, owners: Collection[Owner]) -> dict[Owner, str]:
        """The text is empty for one who owns nothing."""
        wanted = list(map(tuple, owners))
        rows = await self._database.read(lambda sql: sql.last().run_with("wanted, its_game", wanted, _READ))
        return dict.fromkeys(owners, "") | {Owner(id, game): text for id, game, text in rows}
