"""Where and how a listener listens."""

import socket
import ssl
from pathlib import Path
from typing import Final, NamedTuple

from arbiter.wire.addresses import is_loopback

MAX_PEM_BYTES: Final = 4 << 20
# How many connections the system queues until they are accepted.
BACKLOG: Final = 2048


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
        return is_loopback(self.host)

    @property
    def family(self) -> socket.AddressFamily:
        return socket.AF_INET6 if ":" in self.host else socket.AF_INET

    def bind(self) -> socket.socket:
        """A listening socket, or an OSError that says in one line why there can be none."""
        try:
            return socket.create_server(self, family=self.family, backlog=BACKLOG)
        except OSError as error:
            raise OSError(
                f"cannot listen on {self}: {(error.strerror or '').partition(' (while')[0]}"
            ) from None

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


class Certificates(NamedTuple):
    """What the PEM files held at one moment, for each port."""

    grpc: ssl.SSLContext
    web: ssl.SSLContext


class ServerTls:
    """PEM files. With `client_ca`, every client must show a certificate that it signed.

    A listener takes `current` for each new connection, so a `load` leaves the open ones alone.
    """

    def __init__(self, cert: Path, key: Path, client_ca: Path | None = None) -> None:
        self._paths = cert, key, client_ca
        self.load()

    def load(self) -> None:
        """Reads the files. If one is bad, it raises an OSError and `current` stays as it was."""
        before = self._read_all()
        fresh = Certificates(self._context("h2"), self._context("http/1.1"))
        # OpenSSL reads the files for itself, and the two ports must not get different ones.
        if self._read_all() != before:
            raise OSError(f"{self._paths[0]} or a file that goes with it changed while it was read")
        self.current = fresh

    def _context(self, protocol: str) -> ssl.SSLContext:
        cert, key, client_ca = self._paths
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.set_alpn_protocols([protocol])
        try:
            context.load_cert_chain(cert, key, password="")
        except ssl.SSLError:
            raise OSError(f"{cert} and {key} are not a PEM certificate and its unencrypted key") from None
        if client_ca:
            context.verify_mode = ssl.CERT_REQUIRED
            try:
                context.load_verify_locations(client_ca)
            except ssl.SSLError:
                raise OSError(f"{client_ca} holds no PEM certificate") from None
        return context

    def _read_all(self) -> list[bytes]:
        return [_read(path) for path in self._paths if path]


def check_pem_file(path: Path) -> None:
    """OpenSSL and gRPC would read a file of any size, and wait on a pipe."""
    if not path.is_file() or path.stat().st_size > MAX_PEM_BYTES:
        raise OSError(f"{path}: a PEM file is a regular file of at most {MAX_PEM_BYTES >> 20} MiB")


def _read(path: Path) -> bytes:
    check_pem_file(path)
    return path.read_bytes()
