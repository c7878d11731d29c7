"""Which pages may call the web port."""

import ipaddress
import re
from collections.abc import Collection
from typing import Final

from arbiter.core.refusal import Refusal
from arbiter.rpc.web.refusals import Web

_AUTHORITY: Final = r"(?P<host>[a-z0-9._-]+|\[[0-9a-f:.]+\])(?::(?P<port>[0-9]{1,5}))?"
_ORIGIN: Final = re.compile(rf"(?P<scheme>[a-z][a-z0-9+.-]*)://{_AUTHORITY}/?")
_DEFAULT_PORTS: Final = {("http", "80"), ("https", "443")}


def read_origin(text: str) -> str:
    """The origin as a browser would send it."""
    found = _ORIGIN.fullmatch(text.strip().lower())
    if found is None:
        raise ValueError(f"{text!r} is not one origin with no path, such as https://cards.example.com")
    scheme, host, port = found.groups()
    return f"{scheme}://{host}" + ("" if port is None or (scheme, port) in _DEFAULT_PORTS else f":{port}")


class Origins:
    """CORS only hides a reply from a foreign page, after the call has run. This stops the call."""

    def __init__(self, allowed: Collection[str], keyless: bool, own_host: str) -> None:
        self._allowed = frozenset(allowed)
        self._keyless = keyless
        self._names = {"localhost", own_host.lower(), *(_host_of(url.partition("://")[2]) for url in allowed)}

    def check(self, origin: str | None, authority: str, tls: bool) -> None:
        """`authority` is the Host header. Raises a Refusal."""
        authority = authority.lower()
        # With DNS rebinding, a foreign page shares our origin under a name that its author controls.
        if self._keyless and not self._is_ours(_host_of(authority)):
            raise Refusal(
                Web.FOREIGN_HOST,
                f"a server without keys answers to localhost and IP addresses, not to {authority!r};"
                " give it --operator-keys, or that name as a --cors-origin",
            )
        # Without TLS here, a proxy in front may still have added it.
        own = (f"https://{authority}",) if tls else (f"https://{authority}", f"http://{authority}")
        if origin is not None and origin not in own and origin not in self._allowed:
            raise Refusal(Web.FOREIGN_ORIGIN, f"pages of {origin!r} may not call; see --cors-origin")

    def _is_ours(self, host: str) -> bool:
        try:
            ipaddress.ip_address(host.strip("[]"))
        except ValueError:
            return host in self._names
        return True


def _host_of(authority: str) -> str:
    found = re.fullmatch(_AUTHORITY, authority)
    return found["host"] if found else ""
