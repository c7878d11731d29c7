import pytest


@pytest.fixture
def world(tmp_path):
    """The store's path, which `simulated` turns into a World once its loop is running."""
    return tmp_path / "arbiter.db"
