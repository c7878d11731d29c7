"""Runs a stranger's bot under bubblewrap. docs/sandbox.md says what that stops, and what it does not.

Bubblewrap decides what the bot sees. Inside it, init.py holds the bot to its caps.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Final

from arbiter.core.refusal import General, Refusal
from arbiter.entrants.sandbox import init

# Where a bot finds its own files, and starts.
BOT_FOLDER: Final = Path("/bot")
PROGRAM_PATH: Final = f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin"
_CHECK_SECONDS: Final = 60
# The rest of /etc may hold passwords, and /usr/src is where a container often keeps its application.
_SYSTEM: Final = (
    "bin",
    "sbin",
    "lib*",
    "usr/*",
    "etc/alternatives",
    "etc/ld.so.*",
    "etc/java*",
    "sys/devices/system/cpu",
)
_ENVIRONMENT: Final = {
    "PATH": PROGRAM_PATH,
    "HOME": "/tmp",
    "USER": "bot",
    "LANG": "C.UTF-8",
    # These would start a thread for each core, and threads count as processes.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "GOMAXPROCS": "1",
}
# It is 1 on Ubuntu from 24.04, where only a program with a profile may use a user namespace.
_APPARMOR_SWITCH: Final = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_APPARMOR_ADVICE: Final = """
AppArmor forbids user namespaces on this machine. To allow them for bubblewrap, run:
  echo 'abi <abi/4.0>, profile bwrap {} flags=(unconfined) {{ userns, }}' | sudo tee /etc/apparmor.d/bwrap
  sudo apparmor_parser -r /etc/apparmor.d/bwrap"""


@dataclass(frozen=True)
class Sandbox:
    """The caps on each running copy of a bot."""

    memory_mb: int = 1024
    processes: int = 64
    scratch_mb: int = 64

    def wrap(self, command: Sequence[str], env: Mapping[str, str], folder: str, orders: int) -> list[str]:
        """The command that runs `command` in a new sandbox, where it can read `folder` and has only `env`.

        It must inherit `orders`, the reading end of a pipe for init.PAUSE and init.RESUME.
        """
        words = [_bubblewrap(), "--die-with-parent", "--new-session", "--as-pid-1", "--clearenv"]
        words += ["--unshare-pid", "--unshare-net", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try"]
        words += ["--hostname", "localhost"]
        if os.geteuid() == 0:
            # Only root may be able to reach Python, so it is the init that becomes another user.
            words += ["--cap-drop", "ALL", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
        else:
            words += [
                "--unshare-user",
                "--disable-userns",
                "--uid",
                str(init.NOBODY),
                "--gid",
                str(init.NOBODY),
            ]
        if command[0] == sys.executable:
            env = {"PYTHONPATH": _python_path(), **env}
        for name, value in {**_ENVIRONMENT, **self._heap_sizes(), **env}.items():
            words += ["--setenv", name, value]
        words += ["--size", str(self.scratch_mb << 20), "--perms", "1777", "--tmpfs", "/tmp", *_mounts()]
        words += ["--ro-bind", str(Path(folder).absolute()), str(BOT_FOLDER), "--chdir", str(BOT_FOLDER)]
        words += ["--remount-ro", "/"]
        caps = str(self.memory_mb << 20), str(self.processes)
        return [*words, "--", sys.executable, "-I", "-S", init.__file__, str(orders), *caps, *command]

    def _heap_sizes(self) -> dict[str, str]:
        """These runtimes would size their heaps by the machine's memory, and collect garbage too late."""
        java = f"-XX:MaxRAM={self.memory_mb}m -XX:MaxRAMPercentage=50 -XX:ActiveProcessorCount=1"
        return {
            "JAVA_TOOL_OPTIONS": f"{java} -XX:+DisplayVMOutputToStderr",
            "NODE_OPTIONS": f"--max-old-space-size={self.memory_mb * 3 // 4}",
            "GOMEMLIMIT": f"{self.memory_mb * 3 // 4}MiB",
        }

    def passed_caps(self) -> dict[int, str]:
        """The fault that each of the init's exit statuses stands for."""
        scratch = f"{self.scratch_mb:,} MiB or {init.MAX_SCRATCH_FILES:,} files"
        return {
            init.OVER_MEMORY: f"it passed the sandbox's cap of {self.memory_mb:,} MiB of memory",
            init.OVER_PROCESSES: f"it passed the sandbox's cap of {self.processes:,} processes",
            init.OVER_SCRATCH: f"it filled the sandbox's scratch folder, which holds {scratch}",
        }

    def check(self, *private: Path) -> None:
        """Call it before any bot is started. It refuses unless sandboxes work, and hide all of `private`."""
        for path in (*private, Path(tempfile.gettempdir())):
            if shared := shared_folder_of(path.resolve()):
                raise _refusal(f"it cannot hide {path}, since every bot can read {shared}; work elsewhere")
        # A new worker would import modules from the current folder, where a bot's file may have their name.
        os.environ["PYTHONSAFEPATH"] = "1"
        trial = [sys.executable, "-c", "import arbiter.entrants.python.child"]
        with tempfile.TemporaryDirectory() as empty:
            Path(empty).chmod(0o755)
            try:
                ran = subprocess.run(
                    self.wrap(trial, {}, empty, orders=0),
                    input=b"",
                    capture_output=True,
                    timeout=_CHECK_SECONDS,
                )
            except subprocess.TimeoutExpired:
                raise _refusal(f"bubblewrap did not start Python within {_CHECK_SECONDS} s") from None
        if ran.returncode:
            said = ran.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            cause = self.passed_caps().get(ran.returncode, said or f"status {ran.returncode}")
            with suppress(OSError):
                if ran.returncode not in self.passed_caps() and _APPARMOR_SWITCH.read_text().strip() == "1":
                    cause += _APPARMOR_ADVICE.format(Path(_bubblewrap()).resolve())
            raise _refusal(cause)


def shared_folder_of(path: Path) -> Path | None:
    """The part of the system or of Python's environment that holds `path`, if any does."""
    return next((shared for shared in _shared() if path.is_relative_to(shared)), None)


def _refusal(cause: str) -> Refusal:
    return Refusal(General.INVALID_REQUEST, f"the sandbox cannot start, so no bot was run: {cause}")


def _bubblewrap() -> str:
    if found := shutil.which("bwrap"):
        return found
    raise _refusal("it needs Linux and bubblewrap; on Debian, run `apt install bubblewrap`")


def _mounts() -> list[str]:
    # Bubblewrap's own /dev is a writable folder of any size.
    words = ["--proc", "/proc", "--dir", "/dev", "--symlink", "/tmp", "/dev/shm"]
    words += ["--symlink", "/proc/self/fd", "/dev/fd"]
    for device in ("null", "zero", "random", "urandom"):
        words += ["--dev-bind", f"/dev/{device}", f"/dev/{device}"]
    for number, stream in enumerate(("stdin", "stdout", "stderr")):
        words += ["--symlink", f"/proc/self/fd/{number}", f"/dev/{stream}"]
    # The folders that bubblewrap makes unasked are closed to other users.
    for parent in sorted({parent for path in _shared() for parent in path.parents}):
        words += ["--dir", str(parent)]
    for path in _shared():
        words += ["--ro-bind", str(path), str(path)]
    # Runtimes look up their user and `localhost` as they start.
    for file in Path(__file__).with_name("etc").iterdir():
        words += ["--ro-bind", str(file), f"/etc/{file.name}"]
    return words


@cache
def _shared() -> list[Path]:
    """What every bot can read: the system, and Python's environment."""
    system = [path for pattern in _SYSTEM for path in Path("/").glob(pattern) if path != Path("/usr/src")]
    # Not a whole prefix, which may be a project's folder too.
    prefixes = map(Path, (sys.prefix, sys.base_prefix))
    python = [prefix / part for prefix in prefixes for part in ("bin", "lib", "lib64", "pyvenv.cfg")]
    # Each link on the way to the interpreter must lead somewhere.
    link = Path(sys.executable)
    while link.is_symlink():
        link = Path(os.path.normpath(link.parent / link.readlink()))
        python.append(link)
    return _outermost([*system, *python, *_import_path(), *_packages()])


def _outermost(paths: Iterable[Path]) -> list[Path]:
    """Each that exists, by its own name and by its real one, unless it is within another."""
    found = {name for path in paths if path.exists() for name in (path, path.resolve())}
    return sorted(path for path in found if found.isdisjoint(path.parents))


@cache
def _import_path() -> list[Path]:
    """Where packages are installed. Our own `sys.path` also has the current folder and PYTHONPATH."""
    asked = [sys.executable, "-E", "-P", "-c", "import json, sys; print(json.dumps(sys.path))"]
    printed = subprocess.run(asked, capture_output=True, check=True).stdout
    return [Path(entry) for entry in json.loads(printed.splitlines()[-1]) if Path(entry).is_absolute()]


@cache
def _packages() -> list[Path]:
    """Ours, which in a clone are not among the installed ones."""
    specs = map(find_spec, ("arbiter", "arbiter_client"))
    return [Path(spec.origin).parent for spec in specs if spec and spec.origin]


def _python_path() -> str:
    return ":".join(map(str, dict.fromkeys([*_import_path(), *(each.parent for each in _packages())])))
