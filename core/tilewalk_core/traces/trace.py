"""Run an algorithm uncompiled, on given or sampled episodes, and report every update."""

from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np
from pydantic import Field

from tilewalk_core.base.errors import InvalidSpec, PartError, Place, within
from tilewalk_core.base.spec import Count, by_shape
from tilewalk_core.jit.fingerprints import is_own
from tilewalk_core.jit.uncompiled import raising_part_errors
from tilewalk_core.learning.algorithm import Learner
from tilewalk_core.learning.builder import Builder
from tilewalk_core.learning.world import Unobserved
from tilewalk_core.limits import Limits
from tilewalk_core.method import Method
from tilewalk_core.primitives.counters import EPISODES, STEPS
from tilewalk_core.primitives.randomness import stream_seed
from tilewalk_core.runtime.costs import traced_numbers
from tilewalk_core.traces.episodes import Episode, Replay, Steps, Witness, require_short
from tilewalk_core.traces.log import Played, RowLog

if TYPE_CHECKING:
    Episodes = int | list[Episode]
else:
    Episodes = by_shape(
        "a number of episodes to sample, or a list of episodes to replay",
        scalar=Count,
        list=Annotated[list[Episode], Field(min_length=1)],
    )


class TraceSpec(Method):
    """A method to step through."""

    episodes: Episodes = 1
    """How many to sample, as run 0 of the same experiment would; or the episodes to replay."""
    steps: Count | None = None
    """In place of a number of episodes: how many steps to sample, over all the episodes."""

    @property
    def length(self) -> int:
        return self.steps or (
            len(self.episodes) if isinstance(self.episodes, list) else self.episodes
        )

    def runs_in_steps(self) -> bool:
        return self.steps is not None

    def endless(self) -> bool:
        replays_one = isinstance(self.episodes, list) and len(self.episodes) == 1
        return super().endless() or (self.runs_in_steps() and replays_one)

    def resolved(self, limits: Limits) -> Self:
        if not isinstance(self.episodes, list):
            if self.steps is not None and self.episodes != 1:
                raise InvalidSpec("steps", "takes the place of episodes; give only one of them")
            self.algorithm.check_run(self.environment, self.runs_in_steps())
        elif self.algorithm.uses_model():
            reason = "this method sweeps the model and learns from no episodes"
            raise InvalidSpec("episodes", f"{reason}; give the number of sweeps")
        elif self.steps not in (None, sum(len(episode.states) for episode in self.episodes)):
            raise InvalidSpec("steps", "must be the length of the episodes replayed, or left out")
        return super().resolved(limits)


def trace(spec: TraceSpec, limits: Limits, plain_traces: bool = False) -> dict[str, Any]:
    spec = spec.resolved(limits)
    numbers_per_step = traced_numbers(spec)
    if isinstance(spec.episodes, list):
        episodes = read_episodes(spec.episodes, spec)
        require_short(sum(len(steps.rewards) for steps in episodes), numbers_per_step, limits)
        builder = replay_builder(spec, episodes, spec.steps)
        world: Played = Replay(episodes, builder.counters)
        count = len(episodes)
    else:
        length = spec.length
        require_short(length, numbers_per_step, limits, "steps" if spec.steps else "episodes")
        builder = Builder(spec, spec.steps)
        world = witness = Witness(builder.simulation(Unobserved()), limits, numbers_per_step)
        episodes, count = witness.episodes, length

    builder.plain_traces = plain_traces
    learner, log = spec.algorithm.build(builder), RowLog(spec, builder)
    start_first_run(builder)
    initial = {f"initial_{name}": w for name, w in weights_of(builder).items()}
    play(learner, world, builder, count, log)
    if not (log.rows or spec.algorithm.needs_episodes or is_own(type(learner))):
        fix = (
            "add `if log is not None: log.td_update(t, x, target, alpha)` before the weights change"
        )
        raise PartError.at(Place.of(type(learner)), f"reports no update; {fix}")
    if isinstance(spec.episodes, list):
        shown = [episode.model_dump(exclude_none=True) for episode in spec.episodes]
    else:
        if world.unfinished() and spec.algorithm.needs_episodes:
            episodes.pop()  # nothing was learned from it
        shown = [steps.shown(spec) for steps in episodes]
    averages = spec.algorithm.averages_reward()
    return {
        "rule": spec.algorithm.written_rule(),
        "gamma": spec.discount,
        "episodes": shown,
        "updates": log.rows,
        "diverged": builder.counters.halted(),
        "critic_weights": None,
        **initial,
        **weights_of(builder),
        **({"average_reward": float(builder.average_reward[0])} if averages else {}),
    }


def read_episodes(episodes: list[Episode], method: Method) -> list[Steps]:
    read = []
    for number, episode in enumerate(episodes):
        with within(f"episodes.{number}"):
            read.append(Steps.read(episode, method))
    return read


def replay_builder(method: Method, episodes: list[Steps], steps: int | None = None) -> Builder:
    """A builder with room for these episodes, which no step cap cuts short."""
    longest = max(len(episode.rewards) for episode in episodes)
    return Builder(method.replace(max_steps=longest), steps)


def start_first_run(builder: Builder) -> None:
    """Give the built parts the weights and the random stream that run 0 starts with."""
    builder.rng.restart(stream_seed(builder.setup.seed, 0))
    for name, learned in builder.learned.items():
        learned.estimator.w[learned.layout] = builder.initial_weights(name, range(1))[0]


def play(learner: Learner, world: Played, builder: Builder, count: int, log: RowLog | None) -> None:
    """`count` episodes uncompiled, or fewer if the steps are spent or a number overflows."""
    with np.errstate(all="ignore"), raising_part_errors(getattr(learner, "learn", learner.episode)):
        for episode in range(count):
            if world.halted() or builder.counters.counts[STEPS] >= builder.budget:
                return
            if log is not None:
                log.episode, log.world = episode, world
            learner.episode(world, log)
            builder.counters.counts[EPISODES] += 1
            if log is not None:
                log.close()


def weights_of(builder: Builder) -> dict[str, list[float]]:
    return {name: learned.visible().tolist() for name, learned in builder.learned.items()}
