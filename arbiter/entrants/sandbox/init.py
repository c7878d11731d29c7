"""A sandbox's first process: gives up root, starts and pauses the bot, and ends it if it passes a cap.

The bot cannot kill or trace process 1, and the kernel kills all the others when it exits. This file is run
as a script, and imports nothing of ours so that it starts at once.
"""

import contextlib
import ctypes
import errno
import os
import signal
import stat
import sys
import time

# Exit statuses.
OVER_MEMORY, OVER_PROCESSES, OVER_SCRATCH = 251, 252, 253
# What the arbiter may write to the pipe of orders.
PAUSE, RESUME = b"p", b"r"
MAX_SCRATCH_FILES = 10_000
MAX_OPEN_FILES = 1024
_WATCH_SECONDS = 0.1
NOBODY = 65534
_CLONE_NEWUSER = 0x10000000
_PR_SET_PDEATHSIG, _PR_SET_DUMPABLE = 1, 4
_SCMP_ACT_ALLOW, _SCMP_ACT_ERRNO, _SCMP_CMP_GT, _SCMP_CMP_MASKED_EQ = 0x7FFF0000, 0x50000, 6, 7
_AF_INET6, _F_SETSIG, _INT_MASK = 10, 10, 0xFFFFFFFF
_FORBIDDEN_CALLS = (
    # Memory that no process need map, so that it would not be counted.
    *("memfd_create", "memfd_secret", "shmget", "msgget", "semget", "mq_open"),
    # The user's keyring, which no namespace hides.
    *("add_key", "request_key", "keyctl"),
    # Large parts of the kernel that no bot needs.
    *("io_uring_setup", "bpf", "perf_event_open", "userfaultfd", "ptrace", "syslog"),
    # Such a timer can send SIGCONT, and so end a pause. `alarm`, `setitimer` and `timerfd_create` cannot.
    "timer_create",
)
# Each call that sends a signal, and which of its arguments that is.
_SENDERS = {
    "kill": 1,
    "tkill": 1,
    "tgkill": 2,
    "rt_sigqueueinfo": 1,
    "rt_tgsigqueueinfo": 2,
    "pidfd_send_signal": 1,
}


class _Comparison(ctypes.Structure):
    """libseccomp's scmp_arg_cmp."""

    _fields_ = (("argument", ctypes.c_uint), ("operator", ctypes.c_int), ("values", ctypes.c_uint64 * 2))


def _require(result: int, step: str) -> None:
    if result:
        sys.exit(f"cannot {step}: {os.strerror(ctypes.get_errno() or -result)}")


def _give_up_root(libc: ctypes.CDLL) -> None:
    """No limit on processes binds root."""
    for stream in range(3):
        # So that the bot can still open /dev/stdin.
        if stat.S_ISFIFO(os.fstat(stream).st_mode):
            os.fchmod(stream, 0o666)
    os.setgroups([])
    os.setgid(NOBODY)
    os.setuid(NOBODY)
    # Processes are counted for each user namespace, so one bot cannot use up another's. This one maps no
    # user, so no further one can be made within it.
    _require(libc.unshare(_CLONE_NEWUSER), "make a user namespace")
    # Changing user cleared it.
    _require(libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0), "follow the parent")


def _forbid_calls() -> None:
    seccomp = ctypes.CDLL("libseccomp.so.2", use_errno=True)
    seccomp.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(seccomp.seccomp_init(_SCMP_ACT_ALLOW))

    def forbid(name: str, *when: _Comparison) -> None:
        call, tests = seccomp.seccomp_syscall_resolve_name(name.encode()), (_Comparison * len(when))(*when)
        added = seccomp.seccomp_rule_add_array(rules, _SCMP_ACT_ERRNO | errno.ENOSYS, call, len(when), tests)
        _require(added, f"forbid {name}")

    for name in _FORBIDDEN_CALLS:
        forbid(name)
    # A network namespace does not contain every kind of socket, such as a virtual machine's to its host.
    forbid("socket", _Comparison(0, _SCMP_CMP_GT, (_AF_INET6, 0)))
    # Only the init may end a pause.
    for name, argument in _SENDERS.items():
        forbid(name, _Comparison(argument, _SCMP_CMP_MASKED_EQ, (_INT_MASK, signal.SIGCONT)))
    forbid("fcntl", _Comparison(1, _SCMP_CMP_MASKED_EQ, (_INT_MASK, _F_SETSIG)))
    _require(seccomp.seccomp_load(rules), "filter system calls")


def _become(command: list[str], memory: int, processes: int) -> None:
    """Runs in the bot's process."""
    # Not at the top, since the client commands import this module on any system.
    import resource

    _forbid_calls()
    # Beside the init there is room for one process too many, so that the init sees the cap being passed.
    limits = {"DATA": memory, "NPROC": processes + 2, "NOFILE": MAX_OPEN_FILES, "CORE": 0}
    for name, most in limits.items():
        limit = getattr(resource, f"RLIMIT_{name}")
        ours = resource.getrlimit(limit)[1]
        resource.setrlimit(limit, (most if ours == resource.RLIM_INFINITY else min(most, ours),) * 2)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        os.execvp(command[0], command)
    except OSError as error:
        print(f"cannot run {command[0]}: {error.strerror}", file=sys.stderr, flush=True)
        os._exit(127)


def _bytes_in(file: str, *rows: bytes) -> int:
    with open(file, "rb") as lines:  # noqa: PTH123
        return sum(int(line.split()[1]) << 10 for line in lines if line.startswith(rows))


def _resident(task: str) -> int:
    return _bytes_in(f"{task}/status", b"RssAnon:", b"RssShmem:", b"VmSwap:")


def _share(task: str) -> int:
    """A page that forked processes share is counted once. It is slow, and a process can hide it."""
    try:
        return _bytes_in(f"{task}/smaps_rollup", b"Pss_Anon:", b"Pss_Shmem:", b"SwapPss:")
    except PermissionError:
        return _resident(task)


def _passed_cap(memory: int, processes: int) -> int:
    """The exit status for it, or 0."""
    threads, resident = 0, {}
    for pid in os.listdir("/proc"):  # noqa: PTH208
        if pid.isdigit() and pid != "1":
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                tasks = os.listdir(f"/proc/{pid}/task")  # noqa: PTH208
                threads += len(tasks)
                # The first thread may have ended, and then shows no memory.
                for task in (f"/proc/{pid}/task/{each}" for each in tasks):
                    if size := _resident(task):
                        resident[task] = size
                        break
    if threads > processes:
        return OVER_PROCESSES
    if sum(resident.values()) > memory:
        for task in resident:
            try:
                resident[task] = _share(task)
            except (FileNotFoundError, ProcessLookupError):
                resident[task] = 0
        if sum(resident.values()) > memory:
            return OVER_MEMORY
    scratch = os.statvfs("/tmp")
    return OVER_SCRATCH if not scratch.f_bfree or scratch.f_files - scratch.f_ffree > MAX_SCRATCH_FILES else 0


def _exit_status(status: int, peak: int, memory: int) -> int:
    """As a shell gives it. A program that is refused memory may end in any way, but its peak shows why."""
    code = os.waitstatus_to_exitcode(status)
    if code and peak > 0.9 * memory:
        return OVER_MEMORY
    return code if code >= 0 else 128 - code


def _watch(bot: int, orders: int, memory: int, processes: int) -> int:
    # Not at the top, as for `resource`.
    import fcntl

    # So that SIGIO announces each order.
    fcntl.fcntl(orders, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(orders, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
    order, due = b"", 0.0
    while True:
        with contextlib.suppress(BlockingIOError):
            order = os.read(orders, 4096)[-1:]
        if order:
            # To every process but this one. A pause is repeated until it ends, in case one has slipped out.
            with contextlib.suppress(ProcessLookupError):
                os.kill(-1, signal.SIGSTOP if order == PAUSE else signal.SIGCONT)
            order = order if order == PAUSE else b""
        pid, status, usage = os.wait4(-1, os.WNOHANG)
        if pid == bot:
            return _exit_status(status, usage.ru_maxrss << 10, memory)
        if time.monotonic() >= due:
            due = time.monotonic() + _WATCH_SECONDS
            if passed := _passed_cap(memory, processes):
                return passed
        if not pid:
            signal.sigtimedwait([signal.SIGCHLD, signal.SIGIO], max(due - time.monotonic(), 0))


def main(orders: int, memory: int, processes: int, command: list[str]) -> int:
    libc = ctypes.CDLL(None, use_errno=True)
    # If the machine runs out of memory, the kernel kills bots before the arbiter.
    with open("/proc/self/oom_score_adj", "w") as score:  # noqa: PTH123
        score.write("1000")
    if os.geteuid() == 0:
        _give_up_root(libc)
    _require(libc.prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0), "hide from the bot")
    os.set_inheritable(orders, False)
    # Process 1 gets only the signals that it handles or blocks.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD, signal.SIGIO])
    if not (bot := os.fork()):
        _become(command, memory, processes)
    return _watch(bot, orders, memory, processes)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), sys.argv[4:]))
