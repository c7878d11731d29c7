"""How replicas tell each other which seats are connected. A dead replica's rows lapse with its lease."""

from collections.abc import Mapping, Sequence

from arbiter.store.database import NOW, Database, Sql, Topic


class PresenceStore:
    def __init__(self, database: Database, replica: str) -> None:
        self._database = database
        self._replica = replica

    async def publish(self, seats: Mapping[str, list[int]]) -> None:
        """Replaces what this replica has said of these matches."""

        def work(sql: Sql) -> None:
            sql.send_with(
                "wanted",
                [(id,) for id, connected in seats.items() if not connected],
                "DELETE FROM presence WHERE replica = ? AND match_id IN (SELECT wanted FROM given)",
                self._replica,
            )
            sql.send_with(
                "wanted, connected",
                [(id, " ".join(map(str, connected))) for id, connected in seats.items() if connected],
                "INSERT INTO presence SELECT wanted, ?, connected FROM given WHERE true"
                " ON CONFLICT (match_id, replica) DO UPDATE SET seats = excluded.seats",
                self._replica,
            )
            sql.notify(Topic.PRESENCE, list(seats))

        await self._database.write(work)

    async def published(self) -> list[str]:
        """The ids of the matches for which this replica has a row."""
        statement = "SELECT match_id FROM presence WHERE replica = ?"
        return [
            id for (id,) in await self._database.read(lambda sql: sql.last().run(statement, self._replica))
        ]

    async def elsewhere(self, match_ids: Sequence[str]) -> dict[str, set[int]]:
        """For each match, the seats that are connected to other living replicas."""

        def work(sql: Sql) -> dict[str, set[int]]:
            rows = sql.last().run_with(
                "wanted",
                [(id,) for id in match_ids],
                # Subqueries, since a planner might answer a join by reading all of a replica's rows.
                f"SELECT wanted, (SELECT {sql.lines_of('seats')} FROM presence WHERE match_id = wanted"
                " AND replica <> ? AND (SELECT expires_ms FROM leases WHERE driver = replica) > ?)"
                " FROM given",
                *(self._replica, NOW),
            )
            return {id: set(map(int, (seats or "").split())) for id, seats in rows}

        return await self._database.read(work)

    async def delete_lapsed(self, limit: int) -> int:
        """Deletes up to `limit` rows of replicas whose lease is gone, and returns how many."""
        statement = (
            "DELETE FROM presence WHERE (match_id, replica) IN (SELECT match_id, replica FROM presence"
            " WHERE replica NOT IN (SELECT driver FROM leases) LIMIT ?) RETURNING 1"
        )
        return len(await self._database.write(lambda sql: sql.last().run(statement, limit)))
