"""The zip that Gradescope builds an autograder from."""

from tilewalk.bundles.contents import Service, installer, private_files, script, worst_seconds
from tilewalk.bundles.wheel import zipped
from tilewalk_core.grading import Assignment

USUAL_TIMEOUT = 600


def autograder(assignment: Assignment, service: Service | None) -> bytes:
    worst_seconds(assignment, USUAL_TIMEOUT, "Gradescope")
    scripts = {name: script(name) for name in ("setup.sh", "run_autograder")}
    return zipped(scripts | installer() | private_files(assignment, service))
