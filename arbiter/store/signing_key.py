"""The key that signs the store's records. No replica keeps a copy, so a new one holds everywhere at once."""

from contextlib import suppress

from arbiter.core.signing import SigningKey, new_private_key
from arbiter.store.database import Database, Sql


class SigningKeyStore:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def read(self) -> SigningKey | None:
        """None if the key is damaged."""
        statement = "SELECT private_key, public_key FROM signing_key"
        with suppress(ValueError, TypeError):
            [(private_key, public_key)] = await self._database.read(lambda sql: sql.last().run(statement))
            if (key := SigningKey(private_key)).public_key == public_key:
                return key
        return None

    async def replace(self) -> str:
        return await self._database.write(store_new_key)


def store_new_key(sql: Sql) -> str:
    """Returns its public half."""
    private_key = new_private_key()
    halves = private_key, SigningKey(private_key).public_key
    if not sql.run("UPDATE signing_key SET private_key = ?, public_key = ? RETURNING 1", *halves):
        sql.run("INSERT INTO signing_key VALUES (?, ?)", *halves)
    return halves[1]
