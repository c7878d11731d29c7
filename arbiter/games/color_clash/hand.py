"""A hand: a list of card codes in deck order. Compiled, these loops beat `list.index` and `bisect`."""


def place_of(hand: list[int], card: int) -> int:
    """Where `card` is in `hand`, or -1."""
    for place, held in enumerate(hand):
        if held == card:
            return place
    return -1


def add_card(hand: list[int], card: int) -> None:
    place = len(hand)
    while place > 0 and hand[place - 1] > card:
        place -= 1
    hand.insert(place, card)
