"""`tilewalk`, except that an experiment named "killer" ends the process that runs it."""

import os
import signal

from tilewalk.cli import main
from tilewalk_worker.tasks.experiment import ExperimentTask


def run(task, usual=ExperimentTask.run):
    if task._plan.spec.name == "killer":
        os.kill(os.getpid(), signal.SIGKILL)
    return usual(task)


if __name__ == "__main__":
    ExperimentTask.run = run
    main()
