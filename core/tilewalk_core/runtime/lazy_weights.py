"""Lets the recorder see the true weights in the middle of an episode with lazy traces."""

from typing import NamedTuple

from tilewalk_core.base.arrays import Floats, Ints
from tilewalk_core.jit.parts import noinline, part
from tilewalk_core.learning.builder import Builder
from tilewalk_core.learning.lazy_trace import LazyTrace
from tilewalk_core.learning.world import Observer, Unobserved
from tilewalk_core.runtime.recorder import Recorder


@part
class WithTrueWeights(NamedTuple):
    inner: Observer
    z: LazyTrace
    due: Ints  # the recorder's
    saved: Floats

    def observe(self) -> None:
        if self.z.of.counters.clock() == self.due[0]:
            self.observe_now()

    @noinline
    def observe_now(self) -> None:
        """It puts u back afterward, because a fold would change the run's last bits."""
        z, u, support = self.z, self.z.of.w, self.z.support
        width = 1 if z.everywhere else z.pieces.width()
        count = len(u) if z.everywhere else support.size()
        for k in range(count):
            start = k if z.everywhere else support.start(k)
            for i in range(start, start + width):
                self.saved[i] = u[i]
                u[i] += z.D[0] * z.y[i]
        self.inner.observe()
        for k in range(count):
            start = k if z.everywhere else support.start(k)
            for i in range(start, start + width):
                u[i] = self.saved[i]


def between_steps(recorder: Recorder, builder: Builder) -> Observer:
    if not builder.in_steps:
        return Unobserved()
    observer: Observer = recorder
    for z in builder.eligibilities.values():
        if isinstance(z, LazyTrace):
            observer = WithTrueWeights(observer, z, recorder.due, builder.zeros(len(z.y)))
    return observer
