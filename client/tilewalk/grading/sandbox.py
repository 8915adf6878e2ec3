"""Running a student's code in a process of its own, as a user that owns nothing else."""

import contextlib
import json
import os
import secrets
import select
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tilewalk.errors import GraderFailure, InvalidInput
from tilewalk.grading.submission import Submission
from tilewalk_core.grading.hand_in import HandIn

RUNNER, RUNNER_NAME = Path(__file__).parents[1] / "runner", "tilewalk_runner"
REPLY_BYTES = 8 * 2**20
START_SECONDS = 60
PATIENCE = 4
"""Seconds on the clock for each second of processor time: a grader may get half a processor."""
SPARE_USERS = range(50_000, 60_000)
ENVIRONMENT = {
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    **{"MALLOC_ARENA_MAX": "1", "PYTHONUTF8": "1", "PYTHONHASHSEED": "0", "MPLBACKEND": "Agg"},
}


@dataclass(frozen=True)
class Run:
    replies: list[dict[str, Any]]
    """What the runner wrote, or what the student's code wrote in its place."""
    out_of_time: bool


class Sandbox:
    """`python` is the course's. Code that is `trusted` runs as the caller, bounded but not shut in.

    Otherwise no code runs until it is certain that it could not reach the `private` paths.
    """

    def __init__(self, python: str | None, trusted: bool, private: Sequence[Path]) -> None:
        self._python = python or (sys.executable if trusted else "python3")
        self._trusted, self._private = trusted, private

    def run(
        self, submission: Submission, hand_in: HandIn, kind: str, cases: list[dict[str, Any]]
    ) -> Run:
        if os.name != "posix":
            raise InvalidInput("", "running code needs Linux or macOS; on Windows, use WSL")
        user = {} if self._trusted else self._spare_user()
        with (
            tempfile.TemporaryDirectory(prefix="tilewalk-", ignore_cleanup_errors=True) as name,
            tempfile.TemporaryFile("w+") as job,
            tempfile.TemporaryFile() as replies,
        ):
            home = Path(name).resolve()
            file = submission.copy_to(home / "submission", hand_in.file)
            shutil.copytree(RUNNER, home / RUNNER_NAME, ignore=shutil.ignore_patterns("*.pyc"))
            for path in [home, *home.rglob("*")] if user else ():
                os.chown(path, user["user"], user["group"])
            terms = {"file": str(file), "isolated": bool(user), "reply_bytes": REPLY_BYTES}
            json.dump(hand_in.model_dump() | terms | {"kind": kind, "cases": cases}, job)
            job.seek(0)
            process = self._start(home, stdin=job, stdout=replies, stderr=subprocess.PIPE, **user)
            with _ended(process):
                self._await_ready(process)
                out_of_time = _outlasts(process, PATIENCE * hand_in.seconds)
            replies.seek(0)
            lines = replies.read(REPLY_BYTES).split(b"\n", len(cases) + 1)
        return Run([_reply(line) for line in lines[: len(cases) + 1] if line], out_of_time)

    def _await_ready(self, process: "subprocess.Popen[bytes]") -> None:
        """The runner closes standard error before the student's code runs. Until then, any fault
        is ours."""
        assert process.stderr
        spoke = select.select([process.stderr], [], [], START_SECONDS)[0]
        said = process.stderr.read().decode(errors="replace") if spoke else ""
        if (last := said.strip().rpartition("\n")[2]) != "ready":
            raise self._cannot_start(last or "it gave no sign of life")

    def _start(self, home: Path, **options: Any) -> "subprocess.Popen[bytes]":
        own = {"HOME": str(home), "TMPDIR": str(home), "PATH": os.defpath}
        python = Path(shutil.which(self._python) or self._python).absolute()
        try:
            return subprocess.Popen(
                [python, "-B", "-m", RUNNER_NAME],
                cwd=home,
                env=ENVIRONMENT | own,
                start_new_session=True,
                **options,
            )
        except OSError as error:
            raise self._cannot_start(str(error)) from None

    def _cannot_start(self, reason: str) -> GraderFailure:
        needed = "--python must be 3.10 or newer, with NumPy and no Tilewalk, open to every user"
        return GraderFailure(f"{self._python} could not start the runner ({reason}); {needed}")

    def _spare_user(self) -> dict[str, Any]:
        if sys.platform != "linux" or os.geteuid() != 0:
            reason = "students' code is shut in as another user, which takes root on Linux"
            raise InvalidInput("", f"{reason}; for code of your own, pass --trust")
        import pwd

        taken = {entry.pw_uid for entry in pwd.getpwall()}
        id = secrets.choice([id for id in SPARE_USERS if id not in taken])
        user: dict[str, Any] = {"user": id, "group": id, "extra_groups": []}
        for path in self._private:
            # Asked of the kernel, since some mounts show permissions that they do not enforce.
            probe = ["/bin/sh", "-c", 'test -r "$0" || test -w "$0"', str(path.resolve())]
            if subprocess.run(probe, env={}, check=False, **user).returncode == 0:
                fix = "keep it in a folder with mode 700, or pass --trust for code of your own"
                raise InvalidInput(str(path), f"students' code could reach it; {fix}")
        return user


@contextlib.contextmanager
def _ended(process: "subprocess.Popen[bytes]") -> Iterator[None]:
    with process:
        try:
            yield
        finally:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)


def _outlasts(process: "subprocess.Popen[bytes]", seconds: float) -> bool:
    try:
        return process.wait(seconds) == -signal.SIGXCPU
    except subprocess.TimeoutExpired:
        return True


def _reply(line: bytes) -> dict[str, Any]:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(reply := json.loads(line), dict):
            return reply
    return {}
