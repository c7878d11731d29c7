"""Turns the steps of a battle into events. A battle that is fought only for its result has no narrator."""

from arbiter.core.game import Event
from arbiter.games.clash.combat.events import Coin, Collapse, Fielded, LinkChange, LinkChanged, Place, Round
from arbiter.games.clash.combat.links import Link, links_of
from arbiter.games.clash.combat.row import Row, Unit


class Narrator:
    def __init__(self, events: list[Event]) -> None:
        self._events = events
        self._links: list[tuple[Link, ...]] = [(), ()]
        self._places: dict[Unit, Place] = {}

    def tell(self, event: Event) -> None:
        self._events.append(event)

    def place(self, unit: Unit) -> Place:
        return self._places[unit]

    def opening(self, rows: list[Row], favored: int) -> None:
        for row in rows:
            self._locate(row)
            for unit in row.units:
                self.tell(Fielded(self.place(unit), unit.fighter.face(), unit.fighter.traits))
        self.tell(Coin(favored))
        for row in rows:
            self._relink(row.side, links_of(row.fighters))

    def round(self, number: int, order: list[Unit]) -> None:
        self.tell(Round(number, tuple([self.place(unit) for unit in order])))

    def collapse(self, row: Row) -> None:
        self._locate(row)
        links = links_of(row.fighters)
        self.tell(Collapse(row.side, tuple([self.place(unit) for unit in row.units]), links))
        self._relink(row.side, links)

    def _locate(self, row: Row) -> None:
        for unit in row.units:
            self._places[unit] = Place(unit.side, unit.fighter.id, unit.lane)

    def _relink(self, side: int, links: tuple[Link, ...]) -> None:
        old_links = self._links[side]
        self._links[side] = links
        for old in old_links:
            if _highest_tier(old, links) == 0:
                self.tell(LinkChanged(side, LinkChange.BROKEN, Link(old.affinity, 0, old.card_ids)))
        for link in links:
            before = _highest_tier(link, old_links)
            if before == 0:
                self.tell(LinkChanged(side, LinkChange.ACTIVATED, link))
            elif link.tier > before:
                self.tell(LinkChanged(side, LinkChange.UPGRADED, link))
            elif link.tier < before:
                self.tell(LinkChanged(side, LinkChange.DOWNGRADED, link))


def _highest_tier(link: Link, others: tuple[Link, ...]) -> int:
    """The highest tier that any of the link's cards has among `others`; 0 if none is linked there."""
    members = set(link.card_ids)
    return max([other.tier for other in others if not members.isdisjoint(other.card_ids)], default=0)
