"""Runs the commands of docs/api.md."""

from tests.programs import require
from tests.servers import METHODS
from tests.test_docs import ROOT, blocks, shell


def test_the_go_and_java_commands_generate_every_rpc(tmp_path):
    for program in "protoc", "protoc-gen-go", "protoc-gen-go-grpc", "grpc_java_plugin":
        require(program, "the apt-get command of docs/api.md")
    (tmp_path / "protos").symlink_to(ROOT / "protos")
    shell("".join(blocks("docs/api.md", "sh")[1:]), tmp_path)
    go, java = (
        [file.read_text() for file in (tmp_path / "out" / language / "arbiter/v1").iterdir()]
        for language in ("go", "java")
    )
    assert all("\npackage arbiterv1\n" in source for source in go)
    for name, method in METHODS.items():
        assert any(f'"/{method.containing_service.full_name}/{name}"' in source for source in go)
        assert any(f"get{name}Method()" in source for source in java)
