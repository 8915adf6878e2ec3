"""The book's boxes in plain NumPy, sharing no code with the core.

`X` has a row of features for each state. An episode is a dict, as `/traces` takes it.
"""

import numpy as np


def transitions(episode):
    """(S, A, R, S′, A′), with None for a terminal S′."""
    states, actions = episode["states"], episode["actions"]
    next_states = [*states[1:], episode.get("last_state")]
    next_actions = [*actions[1:], episode.get("last_action")]
    return list(zip(states, actions, episode["rewards"], next_states, next_actions, strict=True))


def of_states(X):
    return lambda s, a=None: np.zeros(X.shape[1]) if s is None else X[s]


def of_pairs(X, actions=2):
    return lambda s, a: (
        np.zeros(actions * X.shape[1]) if s is None else np.kron(np.eye(actions)[a], X[s])
    )


def backward_view(x, w, episodes, alpha, gamma, lam, trace, clear=False):
    for episode in episodes:
        z, old = np.zeros_like(w), 0.0
        for s, a, r, s2, a2 in transitions(episode):
            here, value, ahead = x(s, a), w @ x(s, a), w @ x(s2, a2)
            delta = r + gamma * ahead - value
            if trace == "true_online":
                z = gamma * lam * z + (1 - alpha * gamma * lam * z @ here) * here
                w = w + alpha * (delta + value - old) * z - alpha * (value - old) * here
                old = ahead
                continue
            if clear:
                z = np.where(x(s, 1 - a) == 1, 0, z)
            z = gamma * lam * z
            z = np.where(here == 1, 1, z) if trace == "replacing" else z + here
            w = w + alpha * delta * z
    return w


def mixed_return(steps, value_after, gamma, lam):
    """(12.9): the n-step returns of `steps`, the last with all the remaining weight."""
    total = rewards = 0.0
    for n, (_, _, r, s2, _) in enumerate(steps, 1):
        rewards += gamma ** (n - 1) * r
        weight = lam ** (n - 1) * (1 if n == len(steps) else 1 - lam)
        total += weight * (rewards + gamma**n * value_after(n, s2))
    return total


def off_line_lambda_return(X, w, episodes, alpha, gamma, lam):
    x = of_states(X)
    for steps in map(transitions, episodes):
        for t, (s, *_) in enumerate(steps):
            G = mixed_return(steps[t:], lambda n, s2, w=w: w @ x(s2), gamma, lam)
            w = w + alpha * (G - w @ x(s)) * x(s)
    return w


def online_lambda_return(X, w, episodes, alpha, gamma, lam):
    """§12.4: redo the episode's updates at every horizon."""
    x = of_states(X)
    for steps in map(transitions, episodes):
        diagonal = [w]
        for horizon in range(1, len(steps) + 1):
            w = diagonal[0]
            for t, (s, *_) in enumerate(steps[:horizon]):
                later = diagonal[t:]
                G = mixed_return(
                    steps[t:horizon], lambda n, s2, ws=later: ws[n - 1] @ x(s2), gamma, lam
                )
                w = w + alpha * (G - w @ x(s)) * x(s)
            diagonal.append(w)
    return w


def lstd(X, episodes, gamma, epsilon):
    """(9.20) and (9.21), solved outright."""
    x, A, b = of_states(X), epsilon * np.eye(X.shape[1]), np.zeros(X.shape[1])
    for episode in episodes:
        for s, _, r, s2, _ in transitions(episode):
            A, b = A + np.outer(x(s), x(s) - gamma * x(s2)), b + r * x(s)
    return np.linalg.solve(A, b)


def off_policy_td(X, w, episodes, alpha, gamma, n, ratios):
    x = of_states(X)
    for steps in map(transitions, episodes):
        for t, (s, *_) in enumerate(steps):
            ahead = steps[t : t + n]
            G = sum(gamma**k * step[2] for k, step in enumerate(ahead))
            G += gamma ** len(ahead) * w @ x(ahead[-1][3])
            w = w + alpha * np.prod([ratios[step[:2]] for step in ahead]) * (G - w @ x(s)) * x(s)
    return w


def tdc(X, w, episodes, alpha, beta, gamma, ratios):
    x, v = of_states(X), np.zeros_like(w)
    for episode in episodes:
        for s, a, r, s2, _ in transitions(episode):
            delta, rho = r + gamma * w @ x(s2) - w @ x(s), ratios[s, a]
            w = w + alpha * rho * (delta * x(s) - gamma * x(s2) * (x(s) @ v))
            v = v + beta * rho * (delta - v @ x(s)) * x(s)
    return w, v


def differential_sarsa(X, w, episodes, alpha, beta, n):
    x, average = of_pairs(X), 0.0
    for steps in map(transitions, episodes):
        for t, (s, a, *_) in enumerate(steps):
            ahead = steps[t : t + n]
            delta = sum(step[2] - average for step in ahead) + w @ x(*ahead[-1][3:]) - w @ x(s, a)
            w, average = w + alpha * delta * x(s, a), average + beta * delta
    return w, average


def log_softmax(x, a, theta):
    preferences = theta.reshape(2, -1) @ x
    return preferences[a] - np.logaddexp.reduce(preferences)


def log_normal(x, a, theta):
    mean, log_sd = theta.reshape(2, -1) @ x
    return -((a - mean) ** 2) / (2 * np.exp(2 * log_sd)) - log_sd


def slope(log_policy, x, a, theta):
    """∇ln π by central differences."""
    steps = 1e-6 * np.eye(len(theta))
    changes = [log_policy(x, a, theta + h) - log_policy(x, a, theta - h) for h in steps]
    return np.array(changes) / 2e-6


def actor_critic(log_policy, X, theta, w, episodes, alphas, lambdas, gamma, beta):
    x, average = of_states(X), 0.0
    for episode in episodes:
        z_theta, z_w, discount = np.zeros_like(theta), np.zeros_like(w), 1.0
        for s, a, r, s2, _ in transitions(episode):
            delta = r - average + gamma * w @ x(s2) - w @ x(s)
            average += beta * delta
            z_w = gamma * lambdas[1] * z_w + x(s)
            z_theta = gamma * lambdas[0] * z_theta + discount * slope(log_policy, x(s), a, theta)
            w, theta = w + alphas[1] * delta * z_w, theta + alphas[0] * delta * z_theta
            discount *= gamma
    return theta, w, average
