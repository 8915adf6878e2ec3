"""Polls a second that one `tilewalk serve` answers with keys on, and listing among 100,000.

uv run python -m benchmarks.polling [--quick]
"""

import argparse
import asyncio
import subprocess
import tempfile
import time
import uuid
from contextlib import closing
from pathlib import Path

import psutil
from sqlalchemy import insert

from tests.support.servers import TILEWALK, Deployment
from tilewalk_store import tables
from tilewalk_store.database import Database
from tilewalk_store.settings import Settings

TARGET = 1500
CONNECTIONS = 32
SPEC = {
    "environment": {"kind": "random_walk"},
    "approximator": {"kind": "aggregation", "groups": 10},
    "algorithm": {"kind": "gradient_mc", "alpha": 0.01},
    "episodes": 10,
}
LISTINGS = ("", "status=succeeded", "status=failed", "tag=all", "tag=none", "name=none")


async def poll(port, request, deadline):
    """Over a bare socket, since an HTTP client would be slower than the server."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    count = 0
    while time.monotonic() < deadline:
        writer.write(request)
        head = await reader.readuntil(b"\r\n\r\n")
        if not head.startswith(b"HTTP/1.1 200"):
            raise RuntimeError(head.decode())
        await reader.readexactly(int(head.partition(b"content-length: ")[2].split()[0]))
        count += 1
    writer.close()
    return count


async def poll_together(port, request, seconds):
    deadline = time.monotonic() + seconds
    return sum(await asyncio.gather(*(poll(port, request, deadline) for _ in range(CONNECTIONS))))


def fill(data_dir, owner, count):
    ids = [uuid.uuid4().hex for _ in range(count)]
    job = {"kind": "experiment", "owner": owner, "status": "succeeded", "progress": 1}
    rows = {
        tables.jobs: [job | {"id": id_, "created_at": time.time()} for id_ in ids],
        tables.experiments: [{"id": id_, "name": "old", "spec": " " * 800} for id_ in ids],
        tables.tags: [{"experiment_id": id_, "tag": "all"} for id_ in ids],
    }
    settings = Settings(data_dir=data_dir, database_url=None)
    with closing(Database(settings)) as database, database.write() as connection:
        for table, values in rows.items():
            connection.execute(insert(table), values)


def measure(deployment, seconds, stored):
    making = [*TILEWALK, "keys", "create", "--role", "student", "--name", "student-1"]
    key = subprocess.check_output(making, env=deployment.environment(), text=True).strip()
    api = deployment.api()
    client, server = api.client, psutil.Process(api.popen.pid)
    client.headers["Authorization"] = f"Bearer {key}"
    experiment = client.post("/experiments?wait=60", json=SPEC).raise_for_status().json()
    fill(deployment.settings["data_dir"], experiment["owner"], stored)

    if hasattr(server, "cpu_affinity"):
        for thread in server.threads():
            psutil.Process(thread.id).cpu_affinity(server.cpu_affinity()[:1])
    request = f"GET /experiments/{experiment['id']} HTTP/1.1\r\nHost: 127.0.0.1\r\n"
    request += f"Authorization: Bearer {key}\r\n\r\n"
    before = sum(server.cpu_times()[:2])
    polls = asyncio.run(poll_together(client.base_url.port, request.encode(), seconds))
    used = sum(server.cpu_times()[:2]) - before
    print(f"polls a second, one core: {polls / seconds:,.0f} (target {TARGET:,})")
    print(f"polls per second of the server's CPU time: {polls / used:,.0f}")
    for query in LISTINGS:
        replies = [client.get(f"/experiments?{query}").raise_for_status() for _ in range(3)]
        best = min(reply.elapsed.total_seconds() for reply in replies)
        print(f"GET /experiments?{query} among {stored:,}: {best * 1000:.1f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true")
    sizes = (2, 1000) if parser.parse_args().quick else (10, 100_000)
    with tempfile.TemporaryDirectory() as folder, Deployment(Path(folder)) as deployment:
        measure(deployment, *sizes)
