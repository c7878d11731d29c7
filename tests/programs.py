"""Finds the outside programs that some tests need, and limits the ones that they start."""

import os
import shutil
import sys

import pytest


def require(program, install, extra_dirs=()):
    """The path of `program`. Without it the test is skipped, or in CI fails, naming the `install` command."""
    path = shutil.which(program, path=os.pathsep.join([os.environ.get("PATH", ""), *map(str, extra_dirs)]))
    if path is None:
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop(f"needs {program}: {install}")
    return path


def under_limit(name, most):
    """Words to put before a command. `preexec_fn` would fork, which can abort once gRPC has threads here."""
    set_limit = f"resource.setrlimit(resource.RLIMIT_{name}, ({most}, {most}))"
    return [
        sys.executable,
        "-S",
        "-c",
        f"import os, resource, sys; {set_limit}; os.execv(sys.argv[1], sys.argv[1:])",
    ]
