"""How a client proves who it is, and checks who the server is."""

from dataclasses import dataclass
from os import PathLike


@dataclass(frozen=True, kw_only=True)
class Tls:
    """Paths of PEM files. With no `ca`, the public authorities are trusted. Mutual TLS takes the rest."""

    ca: str | PathLike[str] | None = None
    cert: str | PathLike[str] | None = None
    key: str | PathLike[str] | None = None

    def __post_init__(self) -> None:
        if (self.cert is None) != (self.key is None):
            raise ValueError("mutual TLS needs both a certificate and its key")
