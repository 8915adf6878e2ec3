"""Lets the recorder see the true weights in the middle of an episode with lazy traces."""

from typing import NamedTuple

from tilewalk_core.base.arrays import Floats
from tilewalk_core.jit.parts import noinline, part, unsigned
from tilewalk_core.learning.builder import Builder
from tilewalk_core.learning.lazy_trace import LazyTrace
from tilewalk_core.learning.world import Observer, Unobserved
from tilewalk_core.primitives.counters import RUN
from tilewalk_core.runtime.metrics import NoMetric, Reading
from tilewalk_core.runtime.recorder import COPIES_TAKEN, Recorder


@part
class WithTrueWeights(NamedTuple):
    inner: Observer
    z: LazyTrace
    recorder: Recorder
    measured: bool  # whether a curve point may read the weights, as a copy does
    saved: Floats

    def observe(self) -> None:
        if self.recorder.counters.clock() == self.recorder.due[0]:
            self.observe_now()

    def copy_is_due(self) -> bool:
        recorder = self.recorder
        taken = recorder.totals[recorder.counters.counts[RUN], COPIES_TAKEN]
        return bool(recorder.due[0] == recorder.copy_times[taken])

    @noinline
    def observe_now(self) -> None:
        """It puts u back afterward, because a fold would change the run's last bits."""
        z, u, support = self.z, self.z.of.w, self.z.support
        count, width = (1, len(u)) if z.everywhere else (support.size(), z.pieces.width())
        if not (self.measured or self.copy_is_due()):
            count = 0
        for k in range(count):
            start = 0 if z.everywhere else support.start(k)
            for i in range(start, start + width):
                self.saved[unsigned(i)] = u[unsigned(i)]
                u[unsigned(i)] += z.D[0] * z.y[unsigned(i)]
        self.inner.observe()
        for k in range(count):
            start = 0 if z.everywhere else support.start(k)
            for i in range(start, start + width):
                u[unsigned(i)] = self.saved[unsigned(i)]


def between_steps(recorder: Recorder, builder: Builder) -> Observer:
    if not builder.in_steps:
        return Unobserved()
    metrics = recorder.metric, recorder.projected_error
    measured = not all(isinstance(metric, NoMetric | Reading) for metric in metrics)
    observer: Observer = recorder
    for z in builder.eligibilities.values():
        if isinstance(z, LazyTrace):
            observer = WithTrueWeights(observer, z, recorder, measured, builder.zeros(len(z.y)))
    return observer
