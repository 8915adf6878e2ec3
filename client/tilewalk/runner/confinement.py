"""Limits that this process puts on itself before a student's code runs, and cannot lift."""

import ctypes
import math
import platform
import signal
import struct
import sys
import time
from errno import ENOSYS, EPERM
from pathlib import Path

MOST_THREADS = 32
SET_PDEATHSIG, SET_SECCOMP, SET_NO_NEW_PRIVS, MODE_FILTER = 1, 22, 38, 2
LOAD, IF_EQUAL, IF_AT_LEAST, IF_ANY_BIT, RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
NUMBER, ARCHITECTURE, FIRST_ARGUMENT = 0, 4, 16
ALLOW, FAIL = 0x7FFF0000, 0x00050000
CLONE_THREAD, X32_CALLS = 0x10000, 0x40000000
IO_URING_SETUP, CLONE3 = 425, 435
MACHINES = {
    # The audit code; `clone`; and `socket`, `shmget`, `memfd_create`, then any `fork` and `vfork`.
    "x86_64": (0xC000003E, 56, (41, 29, 319, 57, 58)),
    "aarch64": (0xC00000B7, 220, (198, 194, 279)),
}


def bound(seconds: int, megabytes: int, file_bytes: int) -> None:
    """Elsewhere than on Linux, only the grader's clock bounds the code."""
    if sys.platform == "linux":
        import resource

        mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        processor = math.ceil(time.process_time()) + seconds
        resource.setrlimit(resource.RLIMIT_CPU, (processor, processor + 1))
        resource.setrlimit(resource.RLIMIT_AS, (mapped + megabytes * 2**20,) * 2)
        resource.setrlimit(resource.RLIMIT_FSIZE, (file_bytes, file_bytes))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def isolate() -> None:
    """No network, which could carry hidden cases away, and no other process to leave behind."""
    import resource

    resource.setrlimit(resource.RLIMIT_NPROC, (MOST_THREADS, MOST_THREADS))
    steps = _filter(*MACHINES[platform.machine()])
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = ctypes.create_string_buffer(struct.pack("HP", len(steps), ctypes.addressof(code)))
    _prctl(SET_PDEATHSIG, signal.SIGKILL)
    _prctl(SET_NO_NEW_PRIVS, 1)
    _prctl(SET_SECCOMP, MODE_FILTER, ctypes.addressof(program))


def _filter(architecture: int, clone: int, denied: tuple[int, ...]) -> list[tuple[int, ...]]:
    """A seccomp program. A step is (operation, steps skipped if true, if false, operand)."""
    deny = (RETURN, 0, 0, FAIL | EPERM)
    steps: list[tuple[int, ...]] = [
        (LOAD, 0, 0, ARCHITECTURE),
        (IF_EQUAL, 1, 0, architecture),
        deny,
    ]
    steps += [(LOAD, 0, 0, NUMBER), (IF_AT_LEAST, 0, 1, X32_CALLS), deny]
    for number in (*denied, IO_URING_SETUP):
        steps += [(IF_EQUAL, 0, 1, number), deny]
    # A filter cannot read clone3's flags. Told that there is no such call, libc uses clone.
    steps += [(IF_EQUAL, 0, 1, CLONE3), (RETURN, 0, 0, FAIL | ENOSYS)]
    steps += [(IF_EQUAL, 0, 3, clone), (LOAD, 0, 0, FIRST_ARGUMENT)]
    return [*steps, (IF_ANY_BIT, 1, 0, CLONE_THREAD), deny, (RETURN, 0, 0, ALLOW)]


def _prctl(option: int, first: int, second: int = 0) -> None:
    arguments = map(ctypes.c_ulong, (first, second, 0, 0))
    if ctypes.CDLL(None, use_errno=True).prctl(option, *arguments):
        raise OSError(ctypes.get_errno(), f"this kernel refused prctl({option})")
