"""What to send, route by route."""

import itertools

from benchmarks.fuzzing.inputs import EDGES, HOSTILE
from benchmarks.fuzzing.probe import HANG_SECONDS, STUDENT

WAIT = HANG_SECONDS - 5
PARTS = {"environment": "environments", "approximator": "approximators", "algorithm": "algorithms"}
NEVER_RUN = {"runs": 10**9}
"""The number of runs is checked last, so such a spec is validated in full and never compiled."""


def fuzz_requests(probe, inputs):
    method = inputs.method()
    if trace := probe.call("POST", "/traces", method):
        replay = {name: method[name] for name in ("environment", "approximator", "algorithm")}
        for _ in range(5):
            probe.call("POST", "/traces", inputs.spoiled(replay | {"episodes": trace["episodes"]}))
        probe.call("POST", "/traces", inputs.spoiled(method), format="table")
    for route, body in (("/analyses", inputs.analysis()), ("/features", inputs.features())):
        if probe.call("POST", route, body):
            probe.call("POST", f"{route}/plot", body, format="vega-lite")
        probe.call("POST", route, inputs.spoiled(body))
    probe.call("POST", "/experiments", inputs.spoiled(inputs.experiment()) | NEVER_RUN)


def fuzz_fields(probe, inputs, share):
    """Every odd value in every field of every kind of part, or a `share` of those values."""
    for name, section in PARTS.items():
        for entry in inputs.catalog[section]:
            trials = itertools.product(entry["fields"], EDGES + HOSTILE)
            if not (trials := [trial for trial in trials if inputs.random() < share]):
                continue
            methods = (inputs.method(**{name: entry}) for _ in range(200))
            method = next(each for each in methods if probe.call("POST", "/traces", each))
            for field, value in trials:
                changed = method | {name: method[name] | {field: value}}
                if probe.call("POST", "/traces", changed):
                    probe.call("POST", "/experiments", changed | NEVER_RUN)
                    setting = {part: changed[part] for part in ("environment", "approximator")}
                    probe.call("POST", "/analyses", setting | {"gamma": 0.9})


def run_experiment(probe, spec):
    """Its id, if it was accepted. All its results are fetched."""
    if not (experiment := probe.call("POST", "/experiments", spec, wait=WAIT)):
        return None
    if experiment["status"] != "succeeded":
        probe.note(f"an experiment is {experiment['status']}: {experiment['error']}", spec)
    for route, operations in probe.openapi["paths"].items():
        if route.startswith("/experiments/{id}/"):
            for method in operations:
                # The chart itself; drawing it is slow, and is left to schemathesis.
                params = {"format": "vega-lite"} if route.endswith("/plot") else {}
                probe.call(method.upper(), route, id_=experiment["id"], cause=spec, **params)
    return experiment["id"]


def fuzz_method(probe, inputs):
    for _ in range(1000):
        if id_ := run_experiment(probe, spec := inputs.experiment()):
            for _ in range(5):
                run_experiment(probe, inputs.nudged(spec))
            return id_
    raise RuntimeError("no experiment was accepted")


def fuzz_grading(probe, inputs):
    """The id of the assignment, if it was accepted."""
    question = inputs.question()
    spec = {"title": "Fuzzing", "secret": "a secret for fuzzing only", "questions": [question]}
    probe.call("POST", "/assignments", inputs.spoiled(spec))
    if not (assignment := probe.call("POST", "/assignments", spec)):
        return None
    id_ = assignment["id"]
    problems = probe.call("GET", "/assignments/{id}/problems/{student}", id_=id_, cause=spec)
    for _ in range(8 if problems else 0):
        answers = {"q1": inputs.answer(problems["questions"][0])}
        sent = inputs.spoiled({"student": STUDENT, "answers": answers})
        graded = probe.call("POST", "/assignments/{id}/submissions", sent, id_, wait=WAIT)
        if graded and graded["status"] != "succeeded":
            probe.note(f"a submission is {graded['status']}: {graded['error']}", [spec, sent])
        elif graded:
            probe.call("GET", "/submissions/{id}", id_=graded["id"], cause=[spec, sent])
    for route in ("/assignments/{id}/gradebook", "/assignments/{id}/mistakes"):
        probe.call("GET", route, id_=id_, cause=spec)
    return id_
