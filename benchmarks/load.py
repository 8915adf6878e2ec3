"""How quickly jobs come back, alone, beside a sweep and in a crowd: embedded, and on a cluster.

uv run python -m benchmarks.load [--quick] [--only embedded|cluster]
"""

import argparse
import contextlib
import os
import statistics
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2

from tests.support.jobs import TINY, post
from tests.support.processes import until
from tests.support.servers import Deployment, Postgres, Redis

WORKERS = os.cpu_count()
CLIENTS = 400
TARGET_MS = {"embedded": (10, 25), "cluster": (None, 60)}


def sweep(runs):
    alphas = {"algorithm.alpha": [1e-5, 2e-5, 4e-5, 8e-5]}
    return TINY | {"episodes": 100_000, "runs": runs, "sweep": alphas}


def finish(client, spec):
    """The seconds from POST to the end, and the experiment."""
    started = time.perf_counter()
    experiment = client.post("/experiments?wait=60", json=spec).json()
    assert experiment["status"] == "succeeded", experiment
    return time.perf_counter() - started, experiment


def tiny_median_ms(client, rounds):
    return 1000 * statistics.median(finish(client, TINY)[0] for _ in range(rounds))


@contextlib.contextmanager
def full_workers(client):
    url = post(client, sweep(2000))
    until(lambda: client.get(url).json()["progress"] > 0, "the sweep to start")
    yield
    assert client.get(url).json()["status"] == "running", "the sweep ended too soon"
    client.delete(url)


def crowd(url, seconds):
    """Status codes from clients that each submit, and then poll or wait, again and again."""
    deadline = time.monotonic() + seconds

    def student(number):
        statuses = []
        with httpx2.Client(base_url=url, timeout=120, trust_env=False, verify=False) as client:
            while not statuses or time.monotonic() < deadline:
                reply = client.post("/experiments", json=TINY | {"seed": number})
                statuses.append(reply.status_code)
                job, patience = reply.headers.get("Location"), {"wait": 60 * (number % 2)}
                while reply.json()["status"] in ("queued", "running"):
                    time.sleep(0.5)
                    reply = client.get(job, params=patience)
                    statuses.append(reply.status_code)
        return statuses

    with ThreadPoolExecutor(CLIENTS) as threads:
        return Counter(code for codes in threads.map(student, range(CLIENTS)) for code in codes)


def measure(name, api, quick):
    client, rounds = api.client, 20 if quick else 300
    alone, beside = TARGET_MS[name]
    tiny_median_ms(client, 10)
    target = f" (target {alone})" if alone else ""
    print(f"{name}: a tiny experiment, {tiny_median_ms(client, rounds):.1f} ms{target}")
    seconds, large = finish(client, sweep(5 if quick else 50 * WORKERS))
    ratio = seconds / (large["summary"]["compute_seconds"] / WORKERS)
    print(f"{name}: a large one, {ratio:.2f} × its compute time over the workers (target 1.15)")
    with full_workers(client):
        print(f"{name}: beside a sweep, {tiny_median_ms(client, rounds):.1f} ms (target {beside})")
        statuses = crowd(api.url, 0 if quick else 20)
    print(f"{name}: {CLIENTS} clients got {dict(statuses)} (target: no 5xx)")


def two_workers_against_one(folder):
    seconds = []
    for workers in (1, 2):
        with Deployment(folder, workers=workers) as embedded:
            client = embedded.api().client
            tiny_median_ms(client, 10)
            seconds.append(finish(client, sweep(50))[0])
    print(f"embedded: two workers, {seconds[0] / seconds[1]:.2f} × as fast as one (target 1.8)")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--only", choices=TARGET_MS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if options.only != "cluster":
            with Deployment(folder, workers=WORKERS) as embedded:
                measure("embedded", embedded.api(), options.quick)
            if not options.quick:
                two_workers_against_one(folder)
        if options.only != "embedded":
            with Postgres(fsync=True) as postgres, Redis(folder) as redis:
                urls = {"database_url": postgres.new_database(), "broker_url": redis.url}
                with Deployment(folder, workers=WORKERS, **urls) as cluster:
                    cluster.worker()
                    cluster.worker("--small-only")
                    measure("cluster", cluster.api(), options.quick)


if __name__ == "__main__":
    main()
