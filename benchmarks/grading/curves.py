"""Students' own runs, many at once, with NumPy's random numbers. Nothing here imports Tilewalk."""

import numpy as np


def td_on_the_walk(rng, runs, episodes, alpha, states, jump, groups):
    """rmsve before learning and after each episode of TD(0) with aggregation."""
    s = np.arange(states)
    reach = (np.abs(s[:, None] - s) <= jump) & (s[:, None] != s)
    to_go = np.linalg.inv(np.eye(states) - reach / (2 * jump))
    rewards = (np.maximum(s + jump - states + 1, 0) - np.maximum(jump - s, 0)) / (2 * jump)
    start, group = (states - 1) // 2, s * groups // states
    values, mu = to_go @ rewards, to_go[start] / to_go[start].sum()
    w, curves = np.zeros((runs, groups)), [np.full(runs, np.sqrt(mu @ values**2))]
    for _ in range(episodes):
        run, at = np.arange(runs), np.full(runs, start)
        while len(run):
            to = at + rng.choice([-1, 1], len(run)) * rng.integers(1, jump + 1, len(run))
            inside = (to >= 0) & (to < states)
            target = np.where(inside, w[run, group[to % states]], np.sign(to))
            w[run, group[at]] += alpha * (target - w[run, group[at]])
            run, at = run[inside], to[inside]
        curves.append(np.sqrt((w[:, group] - values) ** 2 @ mu))
    return np.transpose(curves)


def reinforce_in_the_corridor(rng, runs, episodes, alpha, theta, cap=1000):
    """The return of each episode. Only θ_right − θ_left matters."""
    gap, curves = np.full(runs, float(theta[1] - theta[0])), []
    for _ in range(episodes):
        run, at, history, T = np.arange(runs), np.zeros(runs, int), [], np.zeros(runs)
        chance = (1 + np.tanh(gap / 2)) / 2
        while len(run) and len(history) < cap:
            right = rng.random(len(run)) < chance[run]
            history.append((run, right))
            T[run] += 1
            at = np.maximum(at + np.where(right != (at == 1), 1, -1), 0)
            run, at = run[at < 3], at[at < 3]
        for t, (run, right) in enumerate(history):
            gap[run] += 2 * alpha * (t - T[run]) * (right - (1 + np.tanh(gap[run] / 2)) / 2)
        curves.append(-T)
    return np.transpose(curves)
