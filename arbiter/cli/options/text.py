"""The check for an argument that is hashed or sent. A shell can pass bytes that are no text."""

import click


def check_text(_: click.Context, __: click.Parameter, text: str | None) -> str | None:
    try:
        (text or "").encode()
    except UnicodeEncodeError:
        raise click.BadParameter("it is not valid UTF-8") from None
    return text
