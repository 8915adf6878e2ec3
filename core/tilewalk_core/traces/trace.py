"""Run an algorithm uncompiled, on given or sampled episodes, and report every update."""

from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from pydantic import Field

from tilewalk_core.algorithms.base import Learner
from tilewalk_core.errors import within
from tilewalk_core.limits import Limits
from tilewalk_core.method import Method
from tilewalk_core.randomness import stream_seed
from tilewalk_core.running.assembly import Assembly
from tilewalk_core.running.tally import EPISODES
from tilewalk_core.running.world import Unobserved, World
from tilewalk_core.spec import Count, by_shape
from tilewalk_core.traces.episodes import Episode, Replay, Steps, Witness, require_short
from tilewalk_core.traces.log import Log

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


def trace(spec: TraceSpec, limits: Limits) -> dict[str, Any]:
    spec = spec.resolved(limits)
    numbers_per_step = 3 * spec.weight_count()
    if isinstance(spec.episodes, list):
        episodes = read_episodes(spec.episodes, spec)
        require_short(sum(len(steps.rewards) for steps in episodes), numbers_per_step, limits)
        assembly = replay_assembly(spec, episodes)
        world: World = Replay(episodes, assembly.tally)
        count = len(episodes)
    else:
        require_short(spec.episodes, numbers_per_step, limits)
        assembly = Assembly(spec)
        world = witness = Witness(assembly.simulation(Unobserved()), limits, numbers_per_step)
        episodes, count = witness.episodes, spec.episodes

    learner, log = spec.algorithm.build(assembly), Log(assembly)
    start_first_run(assembly)
    initial = {f"initial_{name}": w for name, w in weights_of(assembly).items()}
    play(learner, world, assembly, count, log)
    if isinstance(spec.episodes, list):
        shown = [episode.model_dump(exclude_none=True) for episode in spec.episodes]
    else:
        shown = [steps.shown(spec) for steps in episodes]
    return {
        "rule": spec.algorithm.rule,
        "gamma": spec.discount,
        "episodes": shown,
        "updates": log.rows,
        "diverged": assembly.tally.halted(),
        "critic_weights": None,
        **initial,
        **weights_of(assembly),
    }


def read_episodes(episodes: list[Episode], method: Method) -> list[Steps]:
    read = []
    for number, episode in enumerate(episodes):
        with within(f"episodes.{number}"):
            read.append(Steps.read(episode, method))
    return read


def replay_assembly(method: Method, episodes: list[Steps]) -> Assembly:
    """An assembly with room for these episodes, which no step cap cuts short."""
    return Assembly(method.replace(max_steps=max(len(steps.rewards) for steps in episodes)))


def start_first_run(assembly: Assembly) -> None:
    """Give a built assembly the weights and the random stream that run 0 starts with."""
    assembly.rng.word[0] = stream_seed(assembly.method.seed, 0)
    for name, learned in assembly.learned.items():
        learned.estimator.w[learned.layout] = assembly.initial_weights(name, range(1))[0]


def play(learner: Learner, world: World, assembly: Assembly, count: int, log: Log | None) -> None:
    """`count` episodes uncompiled, or fewer if a number overflows."""
    with np.errstate(all="ignore"):
        for episode in range(count):
            if world.halted():
                return
            if log is not None:
                log.episode = episode
            learner.episode(world, log)
            assembly.tally.counts[EPISODES] += 1
            if log is not None:
                log.close()


def weights_of(assembly: Assembly) -> dict[str, list[float]]:
    return {name: learned.visible().tolist() for name, learned in assembly.learned.items()}
