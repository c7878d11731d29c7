"""Writes docs/reference.md from the protos and the refusal reasons. With --check, fails on drift instead."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path

from google.protobuf import descriptor_pb2 as pb
from google.protobuf import descriptor_pool

from arbiter.core.refusal import Reason
from arbiter.rpc.access import AUDIENCES
from arbiter.rpc.bounds import BOUNDS

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs/reference.md"
PREFIX = ".arbiter.v1."
# Longer enums, such as the cards, are listed by name alone.
MAX_TABLE_ROWS = 20

INTRO = """# API reference

Every error reason, RPC and field, for those who [build a frontend or backend](building.md). In JSON, field
names are in lowerCamelCase. A phrase such as "Empty: all" says what a field means when it is left out.
`make generate` writes this page from `protos/arbiter/v1` and the code.
"""


def read_protos() -> list[pb.FileDescriptorProto]:
    """Files with services come first."""
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "set")
        options = [f"--proto_path={ROOT / 'protos'}", "--include_source_info", f"--descriptor_set_out={out}"]
        protos = sorted((ROOT / "protos").rglob("*.proto"))
        subprocess.run([sys.executable, "-m", "grpc_tools.protoc", *options, *protos], check=True)
        files = pb.FileDescriptorSet.FromString(out.read_bytes()).file
    return sorted(files, key=lambda file: (not file.service, "match" not in file.name, file.name))


def link(type_name: str) -> str:
    name = type_name.removeprefix(PREFIX)
    return f"[{name}](#{name.lower().replace('.', '')})" if name != type_name else name.lstrip(".")


def table(heads: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [heads, ["---"] * len(heads), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


class FilePage:
    """A path into a file alternates field numbers of descriptor.proto with indexes."""

    def __init__(self, file: pb.FileDescriptorProto) -> None:
        self._file = file
        self._comments = {tuple(at.path): at.leading_comments for at in file.source_code_info.location}

    def blocks(self) -> Iterator[str]:
        yield f"## {Path(self._file.name).name}"
        for index, service in enumerate(self._file.service):
            yield from self._service(service, (self._file.SERVICE_FIELD_NUMBER, index))
        for index, message in enumerate(self._file.message_type):
            yield from self._message(message, "", (self._file.MESSAGE_TYPE_FIELD_NUMBER, index))
        for index, enum in enumerate(self._file.enum_type):
            yield from self._enum(enum, "", (self._file.ENUM_TYPE_FIELD_NUMBER, index))

    def _says(self, *path: int) -> str:
        return " ".join(self._comments.get(path, "").split())

    def _service(self, service: pb.ServiceDescriptorProto, path: tuple[int, ...]) -> Iterator[str]:
        yield f"### {service.name}\n\n{self._says(*path)}"
        rows = [
            (
                f"`{method.name}`",
                "stream " * method.client_streaming + link(method.input_type),
                "stream " * method.server_streaming + link(method.output_type),
                self._says(*path, service.METHOD_FIELD_NUMBER, index),
            )
            for index, method in enumerate(service.method)
        ]
        yield table(("Call", "Request", "Response", "What it does"), rows)

    def _message(self, message: pb.DescriptorProto, outer: str, path: tuple[int, ...]) -> Iterator[str]:
        yield f"### {outer}{message.name}\n\n{self._says(*path)}"
        rows = [
            (
                f"`{field.name}`",
                _type_of(field, message),
                self._says(*path, message.FIELD_FIELD_NUMBER, index),
            )
            for index, field in enumerate(message.field)
        ]
        if rows:
            yield table(("Field", "Type", "Meaning"), rows)
        outer += f"{message.name}."
        for index, nested in enumerate(message.nested_type):
            if not nested.options.map_entry:
                yield from self._message(nested, outer, (*path, message.NESTED_TYPE_FIELD_NUMBER, index))
        for index, enum in enumerate(message.enum_type):
            yield from self._enum(enum, outer, (*path, message.ENUM_TYPE_FIELD_NUMBER, index))

    def _enum(self, enum: pb.EnumDescriptorProto, outer: str, path: tuple[int, ...]) -> Iterator[str]:
        yield f"### {outer}{enum.name}\n\n{self._says(*path)}"
        rows = [
            (f"`{value.name}`", self._says(*path, enum.VALUE_FIELD_NUMBER, index))
            for index, value in enumerate(enum.value)
        ]
        long = len(rows) > MAX_TABLE_ROWS
        yield ", ".join(name for name, _ in rows) if long else table(("Value", "Meaning"), rows)


def _type_of(field: pb.FieldDescriptorProto, message: pb.DescriptorProto) -> str:
    for nested in message.nested_type:
        if nested.options.map_entry and field.type_name.endswith(f".{nested.name}"):
            return "map from " + " to ".join(_type_of(part, nested) for part in nested.field)
    name = link(field.type_name) if field.type_name else field.Type.Name(field.type)[5:].lower()
    if field.label == field.LABEL_REPEATED:
        return f"repeated {name}"
    if field.proto3_optional:
        return f"optional {name}"
    return (
        f"{name}, one of `{message.oneof_decl[field.oneof_index].name}`"
        if field.HasField("oneof_index")
        else name
    )


def reasons() -> str:
    # Loading the services defines every reason that they can give.
    import_module("arbiter.server.api")
    import_module("arbiter.rpc.web.refusals")
    every = sorted((reason for kind in Reason.__subclasses__() for reason in kind), key=lambda one: one.name)
    rows = [(f"`{reason.name}`", reason.code.name, reason.meaning) for reason in every]
    return "## Error reasons\n\n" + table(("Reason", "Status code", "Meaning"), rows)


def bounds() -> str:
    rows = [
        (f"`{name}`", AUDIENCES[name].who, bound.most, str(bound.at_once or "any") if _is_unary(name) else "")
        for name, bound in BOUNDS.items()
    ]
    about = (
        "[The API](api.md#who-may-do-what) explains the credentials. If a caller has more calls open than the"
        " last column allows, they wait. See [Limits](limits.md)."
    )
    heads = ("RPC", "Who may call it", "The most that a call does", "Calls at once")
    return f"## Bounds\n\n{about}\n\n" + table(heads, rows)


def _is_unary(name: str) -> bool:
    method = descriptor_pool.Default().FindMethodByName("arbiter.v1." + name.replace("/", "."))
    return not method.server_streaming


def main() -> None:
    files = read_protos()
    services = ", ".join(link(PREFIX + service.name) for file in files for service in file.service)
    blocks = [block for file in files for block in FilePage(file).blocks()]
    page = "\n\n".join([INTRO.strip(), f"The services are {services}.", reasons(), bounds(), *blocks]) + "\n"
    if "--check" not in sys.argv:
        PAGE.write_text(page, encoding="utf-8")
    elif PAGE.read_text(encoding="utf-8") != page:
        sys.exit("docs/reference.md is out of date, so run `make generate`")


if __name__ == "__main__":
    main()
