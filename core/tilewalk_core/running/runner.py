"""One set of parts, which does whichever run of a batch is next until none is left."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tilewalk_core.arrays import Floats, Ints
from tilewalk_core.compiled.parts import part, seldom
from tilewalk_core.running.recorder import Recorder
from tilewalk_core.running.tally import CANCELLED, EPISODES
from tilewalk_core.running.world import Simulation

RUNS_BEGUN, IN_RUN, NEXT_TIME, END_TIME = range(4)
MARKS = END_TIME + 1


@part
class Runner(NamedTuple):
    learner: Any
    world: Simulation
    recorder: Recorder
    memory: tuple[Floats, ...]
    episodes: int
    seeds: NDArray[np.uint64]  # by run
    next_run: Ints  # shared by the runners of a batch
    marks: Ints  # indexed by the names above

    def reach_episode(self) -> bool:
        """Close the last episode, and its run if that is over. Whether another is to be played."""
        counts = self.world.tally.counts
        counts[EPISODES] += self.marks[IN_RUN]
        while self.marks[IN_RUN] or self.take_run():
            self.recorder.observe()
            if counts[EPISODES] < self.episodes and not self.world.halted():
                return True
            if counts[CANCELLED]:
                break
            self.recorder.end_run()
            self.marks[IN_RUN] = 0
        self.marks[IN_RUN] = 0
        return False

    @seldom
    def take_run(self) -> bool:
        run = self.next_run[0]
        if run == len(self.seeds) or self.world.tally.counts[CANCELLED]:
            return False
        self.next_run[0] += 1
        for array in self.memory:
            for i in range(len(array)):
                array[i] = 0.0
        self.world.rng.restart(self.seeds[run])
        self.recorder.begin_run(run)
        self.marks[RUNS_BEGUN] += 1
        self.marks[IN_RUN] = 1
        return True

    def times_waiting(self) -> int:
        """How many steps are played and not yet learned from. If none, it plays an episode."""
        marks = self.marks
        if marks[NEXT_TIME] == marks[END_TIME] or self.world.halted():
            marks[NEXT_TIME] = 0
            marks[END_TIME] = self.learner.play(self.world) if self.reach_episode() else 0
        return int(marks[END_TIME] - marks[NEXT_TIME])

    def take_times(self, count: int) -> int:
        """Claim that many of them, and return the first."""
        self.marks[NEXT_TIME] += count
        return int(self.marks[NEXT_TIME] - count)

    def runs_done(self, length: int) -> float:
        """With the fraction of the one under way, given how long a run is."""
        return float(max(0, self.marks[RUNS_BEGUN] - 1) + self.world.tally.clock() / length)
