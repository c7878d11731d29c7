"""Stored setups. Each is kept once for all its matches, and a catalog once for all its setups."""

from collections.abc import Mapping, Sequence
from functools import partial
from hashlib import sha256
from typing import Final

from arbiter.match.setup_parts import SetupParts, parts_of
from arbiter.store.database import Database, Row, Sql
from arbiter.store.rows import Damaged

SWEEP_ROWS: Final = 1000
_NOT_KEPT: Final = "EXCEPT SELECT setup FROM tournaments EXCEPT SELECT setup_digest FROM modes"


def add_setups(sql: Sql, texts: Mapping[str, str]) -> None:
    """`texts` is by digest. A stored one that is damaged is mended, or it would take new matches with it."""
    setups = {digest: parts_of(text) for digest, text in sorted(texts.items())}
    sql.send_with(
        "wanted, its_body, its_catalog",
        [(digest, body, catalog_digest) for digest, (body, catalog_digest, _) in setups.items()],
        # A row that is already right is left out, since an update would lock it.
        "INSERT INTO setups SELECT wanted, its_body, nullif(its_catalog, '') FROM given WHERE (SELECT 1 FROM"
        " setups WHERE digest = wanted AND body = its_body AND coalesce(catalog_digest, '') = its_catalog)"
        " IS NULL ON CONFLICT (digest) DO UPDATE SET body = excluded.body,"
        " catalog_digest = excluded.catalog_digest",
    )
    sql.send_with(
        "wanted, its_body",
        sorted({(parts.catalog_digest, parts.catalog) for parts in setups.values() if parts.catalog}),
        "INSERT INTO catalogs SELECT wanted, its_body FROM given"
        " WHERE (SELECT 1 FROM catalogs WHERE digest = wanted AND body = its_body) IS NULL"
        " ON CONFLICT (digest) DO UPDATE SET body = excluded.body",
    )


def read_setup(sql: Sql, digest: str) -> str:
    """Raises Damaged."""
    rows = sql.last().run(
        "SELECT setups.body, coalesce(catalog_digest, ''), coalesce(catalogs.body, '') FROM setups"
        " LEFT JOIN catalogs ON catalogs.digest = catalog_digest WHERE setups.digest = ?",
        digest,
    )
    text = SetupParts(*map(str, rows[0])).joined() if rows else ""
    if sha256(text.encode()).hexdigest() != digest:
        raise Damaged("its settings or its catalog are damaged or missing")
    return text


async def delete_unused_setups(database: Database) -> None:
    """Deletes the setups and catalogs that no match, tournament or mode has, a few at a time.

    An index on the matches' setups would cost every creation, so this reads the matches instead,
    newest first, until it has met every setup.
    """

    def hold_off_creations(sql: Sql) -> None:
        # A creation begins by inserting its setup, which locks the table even if the row is there.
        if database.shared:
            sql.send("LOCK TABLE setups IN SHARE ROW EXCLUSIVE MODE")

    def newest_number(sql: Sql) -> int:
        """Every match that has yet to be committed will have a higher number."""
        hold_off_creations(sql)
        return int(sql.last().run("SELECT coalesce(max(number), 0) FROM matches")[0][0])

    def delete(sql: Sql, digests: Sequence[Row], read_up_to: int) -> None:
        hold_off_creations(sql)
        sql.send_with(
            "unused",
            digests,
            "DELETE FROM setups WHERE digest IN (SELECT unused FROM given"
            f" EXCEPT SELECT setup_digest FROM matches WHERE number > ? {_NOT_KEPT})",
            read_up_to,
        )
        sql.send(
            "DELETE FROM catalogs"
            " WHERE NOT EXISTS (SELECT 1 FROM setups WHERE catalog_digest = catalogs.digest)"
        )

    rows = await database.read(lambda sql: sql.last().run(f"SELECT digest FROM setups {_NOT_KEPT}"))
    unused = {digest for (digest,) in rows}
    newest = below = await database.write(newest_number) if unused else 0
    while unused and (met := await database.read(partial(_setups_up_to, number=below))):
        unused -= met.keys()
        below = min(met.values()) - 1
    while unused:
        some = [(unused.pop(),) for _ in range(min(len(unused), SWEEP_ROWS))]
        await database.write(partial(delete, digests=some, read_up_to=newest))


def _setups_up_to(sql: Sql, number: int) -> dict[str, int]:
    """The setups of a page of matches, each with the lowest number that has it."""
    page = "SELECT number, setup_digest FROM matches WHERE number <= ? ORDER BY number DESC LIMIT ?"
    statement = f"SELECT setup_digest, min(number) FROM ({page}) AS page GROUP BY setup_digest"
    return dict(sql.last().run(statement, number, SWEEP_ROWS))
