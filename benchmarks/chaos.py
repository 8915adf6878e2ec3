"""`kill -9` APIs, workers, Redis and Postgres while experiments and submissions pour in.

    uv run python -m benchmarks.chaos [--quick]

Every accepted job must succeed, once, with the numbers of an undisturbed run. Triggers in the
database record each commit, so a second one would show.
"""

import argparse
import contextlib
import itertools
import random
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import psycopg

from tests.support.jobs import TINY, numbers
from tests.support.processes import until
from tests.support.servers import Deployment, Postgres, Redis

AUDIT = """
CREATE TABLE commits (what text);
CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
    $$ BEGIN INSERT INTO commits VALUES (TG_TABLE_NAME || NEW.id); RETURN NULL; END $$;
CREATE TRIGGER noted AFTER UPDATE ON jobs
    FOR EACH ROW WHEN (NEW.status = 'succeeded') EXECUTE FUNCTION note();
CREATE TRIGGER noted AFTER UPDATE ON shards
    FOR EACH ROW WHEN (NEW.status = 'done') EXECUTE FUNCTION note();
"""
COUNTS = """
SELECT (SELECT count(*) FROM jobs), (SELECT sum(retries) FROM jobs),
       (SELECT count(*) - count(DISTINCT what) FROM commits)
"""
LARGE = TINY | {"episodes": 50_000, "runs": 8, "record_every": 5000}
QUESTION = {"id": "q1", "kind": "trace", "points": 10, "gamma": 0.9} | {
    part: TINY[part] for part in ("environment", "approximator", "algorithm")
}


def requests(client):
    """(path, body): small experiments, a large one, and right and wrong submissions."""
    made = client.post("/assignments", json={"title": "Chaos", "questions": [QUESTION]})
    assignment = f"/assignments/{made.raise_for_status().json()['id']}"
    for seed in range(9):
        yield "/experiments", TINY | {"seed": seed, "episodes": 10 * 3**seed}
    yield "/experiments", LARGE
    for number, gamma in enumerate([0.9, 0.9, 0.9, 1]):
        student = f"student-{number}"
        [problem] = client.get(f"{assignment}/problems/{student}").json()["questions"]
        traces = [client.post("/traces", json=case | {"gamma": gamma}) for case in problem["cases"]]
        answers = {"q1": [{"weights": trace.json()["weights"]} for trace in traces]}
        yield f"{assignment}/submissions", {"student": student, "answers": answers}


def outcome(client, url):
    """None unless the job succeeds."""
    job = client.get(url, params={"wait": 60}).json()
    if job.get("status") != "succeeded":
        return None
    return numbers(client, url) if "spec" in job else (job["score"], job["questions"])


def submit(apis, number, path, body):
    """As a careful client does: again under the same key, until it is accepted."""

    def accepted():
        with contextlib.suppress(httpx2.TransportError):
            headers = {"Idempotency-Key": f"job-{number}"}
            reply = random.choice(apis).client.post(path, json=body, headers=headers)
            return reply.status_code != 503 and reply.raise_for_status().headers["Location"]
        return None

    return until(accepted, "a job to be accepted")


def restart(process):
    starts = process.output().count("ready for")
    process.kill()
    process.start()
    if "worker" in process.command:
        until(lambda: process.output().count("ready for") > starts, "a worker")


def run(folder, postgres, kills, jobs_per_kill, copies):
    """The counts. `copies` is how many APIs there are, and how many workers."""
    url = postgres.new_database()
    with (
        Redis(folder) as redis,
        Deployment(folder, database_url=url, broker_url=redis.url, workers=1) as cluster,
    ):
        workers = [cluster.worker() for _ in range(copies)]
        apis = [cluster.api() for _ in range(copies)]
        client = apis[0].client
        with psycopg.connect(url) as connection:
            connection.execute(AUDIT)
        kinds = list(requests(client))
        calm = [submit(apis, -1 - number, *kind) for number, kind in enumerate(kinds)]
        expected = [outcome(client, each) for each in calm]
        assert None not in expected, "a job failed with no help from us"

        victims = itertools.cycle([workers, apis, [redis], [postgres]])
        posts, rng = [], random.Random(0)
        with ThreadPoolExecutor(4) as threads:
            for _ in range(kills):
                for number in range(len(posts), len(posts) + jobs_per_kill):
                    posts.append(threads.submit(submit, apis, number, *kinds[number % len(kinds)]))
                # Each kill falls within a burst, while jobs are being accepted and run.
                posts[-rng.randrange(2, jobs_per_kill // 2)].result()
                restart(rng.choice(next(victims)))
            urls = [post.result() for post in posts]
            outcomes = list(threads.map(lambda each: outcome(client, each), urls))

        with psycopg.connect(url) as connection:
            stored, retries, twice = connection.execute(COUNTS).fetchone()
        pairs = zip(outcomes, itertools.cycle(expected))
        return {
            "kills": kills,
            "accepted": len(urls),
            "of them submissions": sum("submissions" in each for each in urls),
            "shards taken from dead workers": retries,
        }, {
            "lost": outcomes.count(None),
            "stored twice": stored - len(calm) - len(set(urls)),
            "committed twice": twice,
            "with different numbers": sum(got not in (None, right) for got, right in pairs),
            "deadlocks": postgres.output().count("deadlock detected"),
        }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true")
    size = (4, 20, 1) if parser.parse_args().quick else (52, 40, 2)
    with tempfile.TemporaryDirectory() as folder, Postgres() as postgres:
        facts, faults = run(Path(folder), postgres, *size)
    for name, count in facts.items():
        print(f"{name}: {count}")
    for name, count in faults.items():
        print(f"{name}: {count} (target 0)")
    sys.exit(any(faults.values()))


if __name__ == "__main__":
    main()
