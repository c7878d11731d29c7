"""Clash's events to and from protobuf."""

from typing import Final

from arbiter.games.clash.combat.events import (
    ClashEvent,
    Coin,
    Collapse,
    Defeat,
    Dodge,
    End,
    EndCause,
    Fielded,
    Heal,
    Hit,
    Idle,
    LinkChange,
    LinkChanged,
    Place,
    Round,
)
from arbiter.v1 import clash_pb2
from arbiter.v1.clash_pb2 import ClashEvent as Message
from arbiter.wire.clash.cards import read_face, read_link, read_traits, write_face, write_link, write_traits

SIDE_NUMBERS: Final = {None: clash_pb2.SIDE_UNSPECIFIED, 0: clash_pb2.SIDE_A, 1: clash_pb2.SIDE_B}
_SIDES: Final = {clash_pb2.SIDE_A: 0, clash_pb2.SIDE_B: 1}
_CHANGE_NUMBERS: Final = {each: Message.LinkChange.Value(f"LINK_CHANGE_{each.name}") for each in LinkChange}
_CHANGES: Final = {number: change for change, number in _CHANGE_NUMBERS.items()}
_CAUSE_NUMBERS: Final = {each: Message.EndCause.Value(f"END_CAUSE_{each.name}") for each in EndCause}
_CAUSES: Final = {number: cause for cause, number in _CAUSE_NUMBERS.items()}


def _write_place(place: Place, out: Message.Place) -> None:
    out.side, out.card_id, out.lane = SIDE_NUMBERS[place.side], place.card_id, place.lane


def _read_place(message: Message.Place) -> Place:
    return Place(_SIDES[message.side], message.card_id, message.lane)


def _write_hit(event: Hit, out: Message.Hit) -> None:
    _write_place(event.attacker, out.attacker)
    _write_place(event.defender, out.defender)
    out.atk, out.affinity_bonus, out.hit = event.atk, event.affinity_bonus, event.hit
    out.pierce, out.soak, out.burst = event.pierce, event.soak, event.burst
    out.absorbed, out.damage, out.armor, out.hp = event.absorbed, event.damage, event.armor, event.hp


def _read_hit(message: Message.Hit) -> Hit:
    return Hit(
        _read_place(message.attacker),
        _read_place(message.defender),
        message.atk,
        message.affinity_bonus,
        message.hit,
        message.pierce,
        message.soak,
        message.burst,
        message.absorbed,
        message.damage,
        message.armor,
        message.hp,
    )


def write_event(event: ClashEvent, out: Message) -> None:
    match event:
        case Hit():
            _write_hit(event, out.hit)
        case Round():
            out.round.number = event.number
            for card in event.initiative:
                _write_place(card, out.round.initiative.add())
        case Fielded():
            _write_place(event.card, out.fielded.card)
            write_face(event.face, out.fielded.face)
            out.fielded.traits.SetInParent()
            write_traits(event.traits, out.fielded.traits)
        case Dodge():
            _write_place(event.attacker, out.dodge.attacker)
            _write_place(event.defender, out.dodge.defender)
        case Idle():
            _write_place(event.card, out.idle.card)
        case Heal():
            _write_place(event.card, out.heal.card)
            out.heal.amount, out.heal.hp = event.amount, event.hp
        case Defeat():
            _write_place(event.card, out.defeat.card)
        case Collapse():
            out.collapse.side = SIDE_NUMBERS[event.side]
            for card in event.cards:
                _write_place(card, out.collapse.cards.add())
            for link in event.links:
                write_link(link, out.collapse.links.add())
        case LinkChanged():
            out.link_changed.side = SIDE_NUMBERS[event.side]
            out.link_changed.change = _CHANGE_NUMBERS[event.change]
            write_link(event.link, out.link_changed.link)
        case Coin():
            out.coin.favors = SIDE_NUMBERS[event.favors]
        case End():
            out.end.winner, out.end.cause = SIDE_NUMBERS[event.winner], _CAUSE_NUMBERS[event.cause]
        case _:
            raise TypeError(f"{type(event).__name__} is not an event of Clash")


def read_event(message: Message) -> ClashEvent | None:
    """None for a kind of event, or an enum number in it, that this version does not know."""
    try:
        return _read_known(message)
    except KeyError:
        return None


def _read_known(message: Message) -> ClashEvent | None:
    match message.WhichOneof("kind"):
        case "hit":
            return _read_hit(message.hit)
        case "round":
            return Round(message.round.number, tuple(map(_read_place, message.round.initiative)))
        case "fielded":
            fielded = message.fielded
            return Fielded(_read_place(fielded.card), read_face(fielded.face), read_traits(fielded.traits))
        case "dodge":
            return Dodge(_read_place(message.dodge.attacker), _read_place(message.dodge.defender))
        case "idle":
            return Idle(_read_place(message.idle.card))
        case "heal":
            return Heal(_read_place(message.heal.card), message.heal.amount, message.heal.hp)
        case "defeat":
            return Defeat(_read_place(message.defeat.card))
        case "collapse":
            collapse = message.collapse
            cards, links = map(_read_place, collapse.cards), map(read_link, collapse.links)
            return Collapse(_SIDES[collapse.side], tuple(cards), tuple(links))
        case "link_changed":
            changed = message.link_changed
            return LinkChanged(_SIDES[changed.side], _CHANGES[changed.change], read_link(changed.link))
        case "coin":
            return Coin(_SIDES[message.coin.favors])
        case "end":
            return End(_SIDES.get(message.end.winner), _CAUSES[message.end.cause])
    return None
