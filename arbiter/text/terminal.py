"""Keeps users' text from acting on a terminal."""


def escaped(text: str) -> str:
    """Spells out each character that is not printable, as in \\x1b. Line feeds stay."""
    return "".join(each if each.isprintable() or each == "\n" else ascii(each)[1:-1] for each in text)
