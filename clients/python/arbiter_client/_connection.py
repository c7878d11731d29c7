"""A channel to a server, and calls on it that outlast the server's absence."""

import asyncio
import os
import pkgutil
import re
import ssl
import uuid
from collections.abc import AsyncGenerator, Iterator, Mapping
from contextlib import aclosing, contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, Final

import grpc
from google.protobuf.descriptor import Descriptor
from google.protobuf.message_factory import GetMessageClass

import arbiter.v1
from arbiter.core.errors import ArbiterError
from arbiter.v1.match_service_pb2 import WatchMatchResponse
from arbiter.wire.addresses import NO_PROXY, is_local
from arbiter_client._failures import Outage, clear_text, client_closed, error_of
from arbiter_client._silence import HEARTBEATS, messages_of
from arbiter_client._tls import Tls

ATTEMPT_SECONDS: Final = 60.0

_OPTIONS: Final = {
    # A server that has stopped answering is noticed within a ping's interval and its timeout.
    "grpc.keepalive_time_ms": 5_000,
    "grpc.keepalive_timeout_ms": 6_000,
    "grpc.http2.ping_timeout_ms": 6_000,
    "grpc.http2.max_pings_without_data": 0,
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1_000,
    # Despite its name, this is how long one attempt to connect may take.
    "grpc.min_reconnect_backoff_ms": 6_000,
    "grpc.dns_min_time_between_resolutions_ms": 1_000,
    # Otherwise channels to one address share a connection, and its backoff.
    "grpc.use_local_subchannel_pool": 1,
    # The record of a long match can be over gRPC's default of 4 MB.
    "grpc.max_receive_message_length": 64 << 20,
}
_SECRET_FIELDS: Final = {"key", "seat_token", "seat_tokens", "invitation_code", "invitation_codes"}
_is_secret: Final = re.compile(r"[!-~]{1,256}").fullmatch

_process: int | None = None


def refuse_fork() -> None:
    """A forked child has none of gRPC's threads, so its calls would wait for good."""
    global _process
    _process = _process or os.getpid()
    if _process != os.getpid():
        raise RuntimeError(
            "gRPC cannot be used in a fork of a process that has used it;"
            ' start processes with multiprocessing.get_context("spawn")'
        )


class Connection:
    def __init__(
        self, address: str, key: str, tls: Tls | None, trusted_network: bool, retry_seconds: float
    ) -> None:
        if not retry_seconds >= 0:
            raise ValueError(f"retry_seconds must be 0 or more, not {retry_seconds}")
        self.address = address
        self.key = key
        self.closed = False
        self._retry_seconds = retry_seconds
        self._credentials = tls and _credentials(tls)
        self._channel: grpc.aio.Channel | None = None
        # Strangers could read what is sent, so it may carry no secret.
        self._exposed = not (tls or trusted_network or is_local(address))
        # A proxy is no part of this machine, or of the network that is trusted.
        self._direct = is_local(address) or (trusted_network and not tls)
        if key and self._exposed:
            raise clear_text(address)

    @property
    def channel(self) -> grpc.aio.Channel:
        """For calls that may carry a secret."""
        return self._channel_for(secret=True)

    def _channel_for(self, secret: bool) -> grpc.aio.Channel:
        """Made on first use, since it belongs to the loop that is running then."""
        if secret and self._exposed:
            raise clear_text(self.address)
        refuse_fork()
        if self.closed:
            raise client_closed()
        if self._channel is None:
            options = [*_OPTIONS.items(), *(NO_PROXY if self._direct else ())]
            if self._credentials:
                self._channel = grpc.aio.secure_channel(self.address, self._credentials, options)
            else:
                self._channel = grpc.aio.insecure_channel(self.address, options)
        return self._channel

    async def close(self) -> None:
        self.closed = True
        if self._channel is not None:
            await self._channel.close()

    def outage(self) -> Outage:
        return Outage(self.address, self._retry_seconds)

    async def call(self, name: str, token: str, fields: Mapping[str, Any]) -> Any:
        """Every unary call of the contract is safe to repeat, once it has a `request_id` if it takes one."""
        path, request = _request(name, fields, str(uuid.uuid4()), streams=False)
        outage, metadata = self.outage(), authorization(token or self.key)
        while True:
            channel = self._channel_for(secret=bool(metadata) or _carries_secret(name))
            stub = channel.unary_unary(path, type(request).SerializeToString, _parser(name))
            try:
                with self._until_closed():
                    return await stub(request, metadata=metadata, timeout=ATTEMPT_SECONDS)
            except grpc.aio.AioRpcError as error:
                await outage.wait_out(error_of(error))

    async def stream(self, name: str, token: str, fields: Mapping[str, Any]) -> AsyncGenerator[Any, None]:
        """A server's stream, opened again whenever it breaks, with `fields` as they are by then."""
        outage, metadata = self.outage(), authorization(token or self.key)
        request_id = str(uuid.uuid4())
        while True:
            path, request = _request(name, fields, request_id, streams=True)
            channel = self._channel_for(secret=bool(metadata) or _carries_secret(name))
            stub = channel.unary_stream(path, type(request).SerializeToString, _parser(name))
            try:
                with self._until_closed():
                    async with aclosing(
                        messages_of(stub(request, metadata=(*metadata, HEARTBEATS)))
                    ) as responses:
                        async for response in responses:
                            outage.end()
                            if response.ByteSize():
                                yield response
            except ArbiterError as error:
                await outage.wait_out(error)

    async def watch(
        self, match_id: str, token: str, seat: int | None, after_revision: int, with_presence: bool = False
    ) -> AsyncGenerator[WatchMatchResponse, None]:
        fields = {
            "match_id": match_id,
            "seat": seat,
            "after_revision": after_revision,
            "with_presence": with_presence,
        }
        async with aclosing(self.stream("WatchMatch", token, fields)) as updates:
            async for update in updates:
                if update.events:
                    fields["after_revision"] = update.events[-1].revision
                over = update.view.HasField("result")
                yield update
                if over:
                    return

    @contextmanager
    def _until_closed(self) -> Iterator[None]:
        """gRPC ends a closed channel's calls with CancelledError, in tasks that nobody has cancelled."""
        try:
            yield
        except asyncio.CancelledError:
            task = asyncio.current_task()
            if self.closed and not (task and task.cancelling()):
                raise client_closed() from None
            raise


def authorization(secret: str) -> tuple[tuple[str, str], ...]:
    if secret and not _is_secret(secret):
        message = "a token or key has at most 256 ASCII characters, with no space or line break"
        raise ArbiterError("UNAUTHENTICATED", "WRONG_TOKEN", message)
    return (("authorization", f"Bearer {secret}"),) if secret else ()


@cache
def _methods() -> dict[str, Any]:
    names = [each.name for each in pkgutil.iter_modules(arbiter.v1.__path__)]
    files = [import_module(f"arbiter.v1.{name}").DESCRIPTOR for name in names if name.endswith("_pb2")]
    services = [service for file in files for service in file.services_by_name.values()]
    return {method.name: method for service in services for method in service.methods}


@cache
def _carries_secret(name: str) -> bool:
    method = _methods()[name]
    return _has_secret(method.input_type) or _has_secret(method.output_type)


def _has_secret(message: Descriptor) -> bool:
    return not message.GetOptions().map_entry and any(
        _has_secret(field.message_type) if field.message_type else field.name in _SECRET_FIELDS
        for field in message.fields
    )


def _request(name: str, fields: Mapping[str, Any], request_id: str, streams: bool) -> tuple[str, Any]:
    """`request_id` is for a request that takes one, and has none in `fields`."""
    method = _methods().get(name)
    if method is None or method.server_streaming != streams:
        raise ValueError(f"the contract has no unary call {name!r}")
    request: Any = GetMessageClass(method.input_type)(**fields)
    if "request_id" in request.DESCRIPTOR.fields_by_name and not request.request_id:
        request.request_id = request_id
    return f"/{method.containing_service.full_name}/{name}", request


def _parser(name: str) -> Any:
    return GetMessageClass(_methods()[name].output_type).FromString


def _credentials(tls: Tls) -> grpc.ChannelCredentials:
    ca, key, cert = [Path(path).read_bytes() if path else None for path in (tls.ca, tls.key, tls.cert)]
    # gRPC would report a bad file only as a server that it cannot reach.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        if tls.ca:
            context.load_verify_locations(tls.ca)
    except ssl.SSLError:
        raise OSError(f"{tls.ca} holds no PEM certificate") from None
    try:
        if tls.cert:
            context.load_cert_chain(tls.cert, tls.key, password="")
    except ssl.SSLError:
        raise OSError(f"{tls.cert} and {tls.key} are not a PEM certificate and its unencrypted key") from None
    return grpc.ssl_channel_credentials(ca, key, cert)
