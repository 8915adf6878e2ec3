"""What the cases share: a folder, a service, the command line, and the way of measuring."""

import contextlib
import gc
import os
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import psutil

import tilewalk
from benchmarks.memory import LOOK_SECONDS, family, megabytes
from tests.support.callers import bearer
from tests.support.servers import TILEWALK, Deployment

EXAMPLES = Path(__file__).parents[2] / "examples"
REST_PER_LOOK = 10
"""Reading the memory of many processes is slow, and must not take a core from them."""


class Bench(contextlib.ExitStack):
    """The service starts when a case first uses it."""

    def __init__(self):
        super().__init__()
        self.key = ""
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))

    @cached_property
    def api(self):
        api = self.enter_context(Deployment(self.folder)).api()
        made = api.client.post("/keys", json={"role": "instructor", "name": "staff"})
        self.key = made.json()["key"]
        api.client.timeout, api.client.headers = 600, bearer(self.key)
        return api

    @property
    def http(self):
        return self.api.client

    @cached_property
    def client(self):
        return tilewalk.Client(self.api.url, key=self.key)

    def write(self, name, content):
        (file := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def command(self, *words):
        def run():
            arguments = [*TILEWALK, *map(str, words)]
            options = {"cwd": self.folder, "env": os.environ | {"TILEWALK_KEY": self.key}}
            done = subprocess.run(arguments, capture_output=True, text=True, **options)
            assert done.returncode == 0, done.stdout + done.stderr
            return done.stdout

        return run


class Cost(NamedTuple):
    seconds: float
    processor_seconds: float
    megabytes: float
    """How far the memory grew at its peak, with shared pages counted once."""


def measured(action):
    """Of this process and all below it."""
    gc.collect()
    done, before = threading.Event(), megabytes(family(os.getpid()))

    def watch():
        peak, rest = before, LOOK_SECONDS
        while not done.wait(rest):
            began = time.thread_time()
            peak = max(peak, megabytes(family(os.getpid())))
            rest = max(LOOK_SECONDS, REST_PER_LOOK * (time.thread_time() - began))
        return peak, time.thread_time()

    with ThreadPoolExecutor(1) as thread:
        spent = _processor_seconds()
        watching, started = thread.submit(watch), time.perf_counter()
        try:
            action()
            seconds = time.perf_counter() - started
        finally:
            done.set()
    peak, watchers_own = watching.result()
    spent = _processor_seconds() - spent - watchers_own
    return Cost(seconds, max(0, spent), max(peak, megabytes(family(os.getpid()))) - before)


def _processor_seconds():
    """With those of the children that have ended."""
    total = 0
    for process in family(os.getpid()):
        with contextlib.suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total
