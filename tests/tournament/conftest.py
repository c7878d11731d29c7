import os

import pytest


@pytest.fixture(scope="session")
def bytecode(tmp_path_factory):
    return tmp_path_factory.mktemp("bytecode")


@pytest.fixture(scope="module", autouse=True)
def children_share_bytecode(bytecode):
    """These tests start hundreds of interpreters. Where caching is off, each would compile all it imports."""
    with pytest.MonkeyPatch.context() as patch:
        if os.environ.get("PYTHONDONTWRITEBYTECODE"):
            patch.delenv("PYTHONDONTWRITEBYTECODE")
            patch.setenv("PYTHONPYCACHEPREFIX", str(bytecode))
        yield
