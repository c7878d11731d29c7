"""Finds the outside programs that some tests need."""

import os
import shutil

import pytest


def require(program, install, extra_dirs=()):
    """The path of `program`. Without it the test is skipped, or in CI fails, naming the `install` command."""
    path = shutil.which(program, path=os.pathsep.join([os.environ.get("PATH", ""), *map(str, extra_dirs)]))
    if path is None:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"needs {program}: {install}")
    return path
