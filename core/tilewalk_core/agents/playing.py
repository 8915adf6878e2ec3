"""Episodes in which an agent acts and learns nothing."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numpy as np

from tilewalk_core.agents.learned import LearnedAgent
from tilewalk_core.base.arrays import Floats
from tilewalk_core.base.spaces import State
from tilewalk_core.jit.kernels import compiled
from tilewalk_core.jit.packing import Packed
from tilewalk_core.jit.parts import part
from tilewalk_core.learning.builder import Builder
from tilewalk_core.learning.world import Simulation, Unobserved
from tilewalk_core.primitives.counters import CANCELLED
from tilewalk_core.primitives.randomness import stream_seed

STREAM = 2**40
"""The number of a run that no experiment has, so that no episode of training comes again."""


@part
class Player(NamedTuple):
    world: Simulation
    policy: Any
    returns: Floats


def play_all(players: Packed[Player]) -> None:
    world, policy, returns = players[0].world, players[0].policy, players[0].returns
    for k in range(len(returns)):
        s, over = world.reset(), world.halted()
        while not over:
            s, r, terminated, truncated = world.step(s, world.act(policy, s))
            returns[k] += r
            over = terminated or truncated


def returns_of(agent: LearnedAgent, episodes: int, greedy: bool, seed: int) -> Floats:
    """The undiscounted return of each episode."""
    player = Player(
        _world(agent, agent.config.step_cap, seed), agent.policy(greedy), np.zeros(episodes)
    )
    players = Packed(player)
    kernel = compiled(play_all, players)
    with ThreadPoolExecutor(1) as pool:  # so that this thread can notice Ctrl-C
        try:
            pool.submit(kernel, players).result()
        finally:
            player.world.counters.counts[CANCELLED] = 1
    return player.returns


class Played(NamedTuple):
    states: list[State]
    total_reward: float
    terminated: bool


def one_episode(agent: LearnedAgent, most_steps: int, greedy: bool, seed: int) -> Played:
    """In plain Python, which is quicker than compiling for so few steps."""
    world = _world(agent, min(most_steps, agent.config.step_cap), seed)
    policy = agent.policy(greedy, compiled=False)
    with np.errstate(all="ignore"):
        states, total = [world.reset()], 0.0
        while True:
            s, r, terminated, truncated = world.step(states[-1], world.act(policy, states[-1]))
            states.append(agent.config.environment.shown_ending(states[-1], s) if terminated else s)
            total += r
            if terminated or truncated:
                return Played(states, float(total), bool(terminated))


def _world(agent: LearnedAgent, most_steps: int, seed: int) -> Simulation:
    builder = Builder(agent.config.replace(max_steps=most_steps))
    builder.rng.restart(stream_seed(seed, STREAM))
    return builder.simulation(Unobserved())
