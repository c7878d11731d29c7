"""Standard reflection, with the JSON names that Python's generated code leaves out of its descriptors.

Without them grpcurl prints `seat_tokens`, where protobuf's JSON form has `seatTokens`.
"""

from collections.abc import AsyncIterator, Iterable
from functools import cache
from typing import Any

import grpc
from google.protobuf import descriptor_pool
from google.protobuf.descriptor_pb2 import DescriptorProto, FileDescriptorProto
from grpc_reflection.v1alpha import reflection, reflection_pb2_grpc
from grpc_reflection.v1alpha._async import ReflectionServicer


def add_reflection(server: grpc.aio.Server, services: Iterable[str]) -> None:
    servicer = _Servicer([*services, reflection.SERVICE_NAME])
    reflection_pb2_grpc.add_ServerReflectionServicer_to_server(servicer, server)  # type: ignore[no-untyped-call]


class _Servicer(ReflectionServicer):
    # The library's stubs call this a coroutine, though it is a generator.
    async def ServerReflectionInfo(self, requests: Any, context: Any) -> AsyncIterator[Any]:  # type: ignore[override]
        responses: Any = super().ServerReflectionInfo(requests, context)
        async for response in responses:
            if response.HasField("file_descriptor_response"):
                files = response.file_descriptor_response.file_descriptor_proto
                files[:] = [_with_json_names(file) for file in files]
            yield response


@cache
def _with_json_names(serialized: bytes) -> bytes:
    file = FileDescriptorProto.FromString(serialized)
    _add_json_names(file.package, file.message_type)
    return file.SerializeToString()


def _add_json_names(scope: str, messages: Iterable[DescriptorProto]) -> None:
    for message in messages:
        known = descriptor_pool.Default().FindMessageTypeByName(f"{scope}.{message.name}")
        for field in message.field:
            field.json_name = known.fields_by_name[field.name].json_name
        _add_json_names(known.full_name, message.nested_type)
