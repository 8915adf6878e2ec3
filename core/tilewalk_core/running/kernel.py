"""The one compiled entry point: independent runs of one learner, one after another."""

import numpy as np
from numpy.typing import NDArray

from tilewalk_core.algorithms.base import Learner
from tilewalk_core.arrays import Floats
from tilewalk_core.running.recorder import Recorder
from tilewalk_core.running.tally import CANCELLED, EPISODES
from tilewalk_core.running.world import Simulation


def learn(
    learner: Learner,
    world: Simulation,
    recorder: Recorder,
    memory: tuple[Floats, ...],
    seeds: NDArray[np.uint64],
    episodes: int,
) -> None:
    counts = world.tally.counts
    for run in range(len(seeds)):
        for array in memory:
            for i in range(len(array)):
                array[i] = 0.0
        world.rng.word[0] = seeds[run]
        recorder.begin_run(run)
        while True:
            recorder.observe()
            if counts[EPISODES] == episodes or world.halted():
                break
            learner.episode(world, None)
            counts[EPISODES] += 1
        if counts[CANCELLED]:
            return
        recorder.end_run()
