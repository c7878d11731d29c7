"""Standard reflection, with the JSON names that Python's generated code leaves out of its descriptors.

Without them grpcurl prints `seat_tokens`, where protobuf's JSON form has `seatTokens`.
"""

from collections.abc import AsyncGenerator, AsyncIterator, Iterable
from functools import cache
from typing import Any, Final

from google.protobuf import descriptor_pool
from google.protobuf.descriptor_pb2 import DescriptorProto, FileDescriptorProto
from grpc_reflection.v1alpha import reflection
from grpc_reflection.v1alpha._async import ReflectionServicer

from arbiter.rpc.caller import Caller

# The library has only the deprecated v1alpha, whose messages are the same as v1's.
REFLECTIONS: Final = ("grpc.reflection.v1.ServerReflection", reflection.SERVICE_NAME)


class Reflection:
    def __init__(self, services: Iterable[str]) -> None:
        self._servicer: Any = ReflectionServicer([*services, reflection.SERVICE_NAME])

    async def answer(self, requests: AsyncIterator[Any], caller: Caller) -> AsyncGenerator[Any]:
        async for response in self._servicer.ServerReflectionInfo(requests, None):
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
