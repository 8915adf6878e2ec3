"""Our dynamics beside Gymnasium's, step by step from the same state. Each difference is stated."""

import math

import gymnasium
import numpy as np
import pytest
from pytest import approx

from tilewalk import gym


def side_by_side(ours, theirs, starts, steps, their_action=lambda a: a):
    """From each start, random steps: (our step, their state, their reward, their terminated)."""
    theirs = theirs.unwrapped
    ours.action_space.seed(0)
    for start in starts:
        s, _ = ours.reset(options={"state": start})
        theirs.reset(seed=0)
        for _ in range(steps):
            theirs.state, a = s.copy(), ours.action_space.sample()
            _, their_r, their_end, _, _ = theirs.step(their_action(a))
            s, r, terminated, _, _ = ours.step(a)
            assert s in ours.observation_space
            yield (s, r, terminated), (np.array(theirs.state), their_r, their_end)
            if terminated:
                break


def anywhere(env, count=200):
    space = env.state_space
    return np.random.default_rng(0).uniform(space.low, space.high, (count, space.dimensions))


@pytest.mark.parametrize(
    ("kind", "fields", "id", "options"),
    [
        ("cart_pole", {}, "CartPole-v1", {}),
        (
            "cart_pole",
            {"step_reward": 0, "failure_reward": -1},
            "CartPole-v1",
            {"sutton_barto_reward": True},
        ),
        ("acrobot", {}, "Acrobot-v1", {}),
    ],
)
def test_the_same_task(kind, fields, id, options):
    ours, theirs = gym.make(kind, **fields), gymnasium.make(id, **options)
    endings = 0
    for (s, *outcome), (their_s, *their_outcome) in side_by_side(ours, theirs, anywhere(ours), 20):
        assert s == approx(their_s, abs=1e-9)
        assert outcome == their_outcome
        endings += outcome[1]
    assert endings > 50
    assert ours.max_steps == theirs.spec.max_episode_steps


def test_mountain_car_differs_only_in_stopping_at_the_goal():
    ours, theirs = gym.make("mountain_car"), gymnasium.make("MountainCar-v0")
    positions = set()
    for (s, *outcome), (their_s, *their_outcome) in side_by_side(ours, theirs, anywhere(ours), 20):
        assert s == approx([min(their_s[0], 0.5), their_s[1]], abs=1e-12)
        assert outcome == their_outcome
        positions.add(s[0])
    assert {-1.2, 0.5} <= positions


@pytest.mark.parametrize("torque", ["discrete", "continuous"])
def test_pendulum_swings_like_gymnasiums_with_other_constants(torque):
    ours, theirs = gym.make("pendulum", torque=torque), gymnasium.make("Pendulum-v1", g=9.8)
    theirs.unwrapped.m, theirs.unwrapped.l = 1 / 3, 3.0

    def their_action(a):
        return np.array([a - 1.0] if torque == "discrete" else a, float)

    restarts = 0
    for (s, r, ended), ((angle, speed), _, _) in side_by_side(
        ours, theirs, anywhere(ours), 20, their_action
    ):
        if abs(speed) > 2 * math.pi:
            angle, speed, restarts = -math.pi, 0, restarts + 1
        angle = math.remainder(angle, math.tau)
        assert (*s, r, ended) == approx((angle, speed, -abs(angle), False), abs=1e-12)
    assert restarts > 5


@pytest.mark.parametrize(
    ("kind", "id"),
    [("mountain_car", "MountainCar-v0"), ("cart_pole", "CartPole-v1"), ("acrobot", "Acrobot-v1")],
)
def test_starts_have_the_same_distribution(kind, id):
    def quantiles(env, state):
        env.reset(seed=0)
        return np.quantile([state(env) for _ in range(3000)], [0, 0.25, 0.5, 0.75, 1], axis=0)

    ours = quantiles(gym.make(kind), lambda env: env.reset()[0])
    theirs = quantiles(gymnasium.make(id).unwrapped, lambda env: env.reset() and env.state)
    assert ours == approx(theirs, abs=0.05 * np.ptp(theirs, axis=0).max())


def test_cliff_walking_agrees_wherever_one_can_stand():
    ours, theirs = gym.make("cliff_walking"), gymnasium.make("CliffWalking-v1").unwrapped
    assert ours.reset()[0] == theirs.reset()[0]
    for s, a in np.ndindex(37, 4):
        ours.reset(options={"state": s})
        theirs.s = s
        assert ours.step(a)[:4] == theirs.step(a)[:4]
