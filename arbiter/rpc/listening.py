"""Where and how a listener listens."""

import ipaddress
import socket
import ssl
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple


class Address(NamedTuple):
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> "Address":
        host, _, port = text.rpartition(":")
        if not host or not (port.isascii() and port.isdigit()) or int(port) > 65535:
            raise ValueError(f"{text!r} is not HOST:PORT, such as 127.0.0.1:50051")
        return cls(host.removeprefix("[").removesuffix("]"), int(port))

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"

    @property
    def family(self) -> socket.AddressFamily:
        return socket.AF_INET6 if ":" in self.host else socket.AF_INET

    def bind(self) -> socket.socket:
        """A listening socket, or an OSError that says in one line why there can be none."""
        try:
            return socket.create_server(self, family=self.family, backlog=2048)
        except OSError as error:
            raise OSError(
                f"cannot listen on {self}: {(error.strerror or '').partition(' (while')[0]}"
            ) from None

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


@dataclass(frozen=True)
class Tls:
    """PEM files. With `client_ca`, every client must show a certificate that it signed."""

    cert: Path
    key: Path
    client_ca: Path | None = None

    def check(self) -> None:
        """gRPC would report a bad file only as a port that it cannot bind."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        try:
            context.load_cert_chain(self.cert, self.key, password="")
        except ssl.SSLError:
            raise OSError(
                f"{self.cert} and {self.key} are not a PEM certificate and its unencrypted key"
            ) from None
        try:
            if self.client_ca:
                context.load_verify_locations(self.client_ca)
        except ssl.SSLError:
            raise OSError(f"{self.client_ca} holds no PEM certificate") from None
