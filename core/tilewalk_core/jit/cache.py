"""Machine code on disk: a folder for each version of the compiler, and a file for each kernel."""

import atexit
import contextlib
import functools
import hashlib
import importlib.util
import marshal
import math
import os
import shutil
import sys
import tempfile
import time
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

import llvmlite
import numpy as np
import platformdirs
from llvmlite import binding

from tilewalk_core.jit.machine_code import MachineCode

UNUSED_SECONDS = 14 * 24 * 3600
"""After this long without use, another version's folder is removed."""
MOST_BYTES = 200 * 2**20
"""In one folder. Beyond it, the kernels that were used longest ago are removed."""
SUFFIXES = (".kernel", ".seconds", ".partial", ".nbc", ".nbi")
"""Only such files are ever removed. The last two are Numba's, which earlier versions wrote."""
CHECKSUM_BYTES = 32
SETTINGS = (
    "BOUNDSCHECK",
    "OPT",
    "LOOP_VECTORIZE",
    "SLP_VECTORIZE",
    "CPU_NAME",
    "CPU_FEATURES",
    "ENABLE_AVX",
)
"""Numba's environment variables that change the machine code."""


def _compiler_version() -> str:
    """Found without importing Numba."""
    versions = sys.version_info[:2], llvmlite.__version__, np.__version__
    settings = [os.environ.get(f"NUMBA_{name}") for name in SETTINGS]
    digest = hashlib.sha256(repr((versions, settings)).encode())
    numba = importlib.util.find_spec("numba")
    assert numba is not None
    files = [Path(str(numba.origin)).with_name("_version.py"), *Path().glob(".numba_config.yaml")]
    for file in (*files, *sorted(Path(__file__).parent.rglob("*.py"))):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


COMPILER_VERSION = _compiler_version()  # now, since the files may be edited after they are imported


@functools.cache
def cache_folder() -> Path | None:
    """If it cannot be written, a temporary copy serves; failing that, nothing is kept."""
    home = os.environ.get("TILEWALK_CACHE_DIR") or platformdirs.user_cache_dir("tilewalk")
    folder = Path(home).absolute() / COMPILER_VERSION
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        with contextlib.suppress(OSError):
            os.utime(folder)
        _remove_unused_versions(folder)
        return folder
    with contextlib.suppress(OSError):
        copy = Path(tempfile.mkdtemp(prefix="tilewalk-")) / folder.name
        atexit.register(shutil.rmtree, copy.parent, ignore_errors=True)
        copy.mkdir()
        for file in folder.glob("*.kernel"):
            shutil.copyfile(file, copy / file.name)
        return copy
    return None


def _remove_unused_versions(current: Path) -> None:
    """A process that still wants one of these kernels compiles it again."""
    for folder in set(current.parent.glob("[0-9a-f]" * 16)) - {current}:
        with contextlib.suppress(OSError):
            files = list(folder.iterdir())
            used = max(path.stat().st_mtime for path in [folder, *files])
            if time.time() - used > UNUSED_SECONDS and not folder.is_symlink():
                _remove(files)
                folder.rmdir()


def _trim(folder: Path) -> None:
    sizes = sorted((file.stat().st_mtime, file.stat().st_size, file) for file in folder.iterdir())
    excess = sum(size for _, size, _ in sizes) - MOST_BYTES
    for _, size, file in sizes:
        if excess > 0:
            _remove([file])
        excess -= size


def _remove(files: Iterable[Path]) -> None:
    for file in files:
        if file.suffix in SUFFIXES:
            file.unlink(missing_ok=True)


@functools.cache
def _processor() -> str:
    described = [binding.get_process_triple(), binding.get_host_cpu_name()]
    with contextlib.suppress(RuntimeError):  # LLVM cannot tell on every system
        described.append(binding.get_host_cpu_features().flatten())
    return hashlib.sha256(repr(described).encode()).hexdigest()[:12]


class CacheEntry:
    """One kernel's file.

    Nothing is loaded unless its checksum is right, so a damaged file or a full disk costs a
    compilation and never a job.
    """

    def __init__(self, name: str) -> None:
        self._folder, self._name = cache_folder(), f"{name}-{_processor()}.kernel"

    def _checksum(self, payload: bytes) -> bytes:
        return hashlib.sha256(self._name.encode() + payload).digest()

    def exists(self) -> bool:
        return bool(self._folder and (self._folder / self._name).exists())

    def plain_seconds(self) -> float:
        """How long it has run as plain Python, in all processes. Infinite if that is unknown."""
        try:
            with self._seconds_file() as file:
                file.seek(0)
                return sum(map(float, file))
        except (OSError, ValueError):
            return math.inf

    def add_plain_seconds(self, seconds: float) -> None:
        with contextlib.suppress(OSError), self._seconds_file() as file:
            file.write(f"{seconds:.6f}\n")

    def _seconds_file(self) -> TextIO:
        assert self._folder
        return (self._folder / self._name).with_suffix(".seconds").open("a+")

    def read(self) -> MachineCode | None:
        if self._folder:
            with contextlib.suppress(OSError):
                stored = (self._folder / self._name).read_bytes()
                if stored[:CHECKSUM_BYTES] == self._checksum(stored[CHECKSUM_BYTES:]):
                    with contextlib.suppress(OSError):
                        os.utime(self._folder / self._name)
                    return MachineCode(*marshal.loads(stored[CHECKSUM_BYTES:]))
        return None

    def write(self, code: MachineCode) -> None:
        if self._folder is None or code.pointers is not None:
            return
        partial, payload = self._folder / f"{uuid.uuid4().hex}.partial", marshal.dumps(tuple(code))
        with contextlib.suppress(OSError):
            self._folder.mkdir(parents=True, exist_ok=True)
            try:
                partial.write_bytes(self._checksum(payload) + payload)
                partial.replace(self._folder / self._name)
            finally:
                partial.unlink(missing_ok=True)
            _trim(self._folder)
