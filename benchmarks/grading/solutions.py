"""Students' solutions as plain NumPy functions, each with the bugs that it can be given.

They follow the book's boxes and the docs. Nothing here imports Tilewalk.
"""

import numpy as np

from benchmarks.grading.features import ACTIONS, vector


class Task:
    """A case, unpacked."""

    def __init__(self, case, bug):
        self.case, self.bug, self.settings = case, bug, case["algorithm"]
        self.gamma = {"missing_discount": 1.0, "missing_discount/0.5": 0.5}.get(bug, case["gamma"])
        tilings = case["approximator"].get("tilings", 1)
        scales = {"step_size_scaled": 0.37, "step_size_scaled/tilings": 1 / tilings}
        self.scale = (scales | {"flipped_sign": -1, "no_update": 0}).get(bug, 1)
        self.alpha = self.scale * self.settings.get("alpha", 0)
        self.w = np.array(case["approximator"]["initial_weights"])
        self.names = ACTIONS[case["environment"]["kind"]]

    def x(self, state, approximator=None):
        approximator = approximator or self.case["approximator"]
        return vector(self.case["environment"], approximator, state, self.bug)

    def xa(self, state, action):
        """Features of a state and action; of the state alone in prediction."""
        if "policy" in self.case:
            return self.x(state)
        block = 0 if self.bug == "no_action_in_features" else action
        return np.kron(np.eye(len(self.names))[block], self.x(state))

    def each_action(self, state):
        return np.array([self.xa(state, a) for a in range(len(self.names))])

    def episodes(self):
        """States, actions, rewards, and whether the last target bootstraps."""
        for episode in self.case["episodes"]:
            S = [*episode["states"], episode.get("last_state", episode["states"][-1])]
            named = [*episode["actions"], episode.get("last_action", episode["actions"][-1])]
            goes_on = not episode["terminated"] and self.bug != "truncation_as_termination"
            if self.bug == "terminal_bootstrap/neighbour" and episode["terminated"]:
                S[-1] = 1000 if episode["rewards"][-1] > 0 else 1
            goes_on |= str(self.bug).startswith("terminal_bootstrap")
            yield S, [self.names.index(a) for a in named], episode["rewards"], goes_on

    def skips(self, S, t, T):
        last = self.bug == "skipped_last_update" and t == T - 1
        return last or (self.bug == "first_visit" and S[t] in S[:t])

    def ratio(self, action):
        if not self.settings.get("behaviour") or self.bug == "missing_importance_ratio":
            return 1.0
        ratio = self.case["policy"]["probabilities"][0][action] * len(self.names)
        return 1 / ratio if self.bug == "inverted_importance_ratio" else ratio


def returns(task, R, carried):
    bug, gamma, T = task.bug, task.gamma, len(R)
    G = np.zeros(T + 1)
    G[T] = carried if bug == "return_carried_over" else 0.0
    for t in reversed(range(T)):
        G[t] = R[t] + gamma * G[t + 1]
    if bug == "whole_return":
        return np.full(T, G[0])
    if bug == "first_rewards":
        return [sum(gamma**k * R[k] for k in range(T - t)) for t in range(T)]
    if bug == "discounted_from_start":
        return [sum(gamma**k * R[k] for k in range(t, T)) for t in range(T)]
    if bug == "normalised_returns":
        return (G[:T] - G[:T].mean()) / (G[:T].std() + 1e-9)
    return G[1:] if bug == "return_off_by_one" else G[:T]


def times(task, T):
    return reversed(range(T)) if task.bug == "backward_updates" else range(T)


def monte_carlo(task):
    w, G = task.w, [0.0]
    for S, A, R, _ in task.episodes():
        G, frozen = returns(task, R, G[0]), w.copy()
        for t in times(task, len(R)):
            if not task.skips(S, t, len(R)):
                x = task.xa(S[t], A[t])
                w += task.alpha * (G[t] - (frozen if task.bug == "summed_updates" else w) @ x) * x
    return {"weights": w}


def next_features(task, state, action):
    """The features that the target bootstraps from: of one action, or a mixture."""
    kind = task.settings["kind"]
    backup = {"q_learning": "max", "expected_sarsa": "expected"}.get(kind, "sarsa")
    if "_for_" in str(task.bug):
        backup = task.bug.split("_")[0]
    if backup == "sarsa":
        return task.xa(state, action)
    X, epsilon = task.each_action(state), task.settings["epsilon"]
    q = X @ task.w
    greedy = np.eye(len(q))[np.argmax(q)]
    shares = epsilon / len(q) + (1 - epsilon) * greedy
    if task.bug == "ties_not_shared":
        shares = epsilon / len(q) + (1 - epsilon) * np.isclose(q, q.max(), rtol=0, atol=1e-13)
    if task.bug == "epsilon_not_spread":
        shares = np.where(greedy, 1 - epsilon, epsilon / (len(q) - 1))
    return (greedy if backup == "max" else shares) @ X


def n_step(task):
    w, bug, gamma = task.w, task.bug, task.gamma
    n = task.settings.get("n", 1) + {"n_off_by_one": 1, "n_off_by_one/fewer": -1}.get(bug, 0)
    for S, A, R, goes_on in task.episodes():
        T = len(R)
        for t in range(0 if bug == "skipped_last_update/short" and n > T else T):
            end = min(t + n, T)
            if task.skips(S, t, T):
                continue
            x, ahead = task.xa(S[t], A[t]), 0 * w
            if end < T or goes_on:
                power = 1 if bug == "wrong_bootstrap_power" else end - t
                ahead = gamma**power * next_features(task, S[end], A[end])
            rewards = sum(gamma**k * r for k, r in enumerate(R[t:end]))
            step = task.alpha * np.prod([task.ratio(a) for a in A[t:end]])
            if bug == "error_recomputed":
                for i in np.flatnonzero(x):
                    w[i] += step * (rewards + w @ ahead - w @ x) * x[i]
                continue
            direction = x - ahead if bug == "full_gradient" else x
            if bug == "next_state_updated":
                direction = task.xa(S[t + 1], A[t]) * (t + 1 < T or goes_on)
            w += step * (rewards + w @ ahead - w @ x) * direction
    return {"weights": w}


def score_function(task, theta, state, action):
    X = task.each_action(state)
    h = X @ theta
    powers = np.exp(h if task.bug == "softmax_overflow" else h - h.max())
    pi = powers / powers.sum()
    if task.bug == "gradient_over_probability":
        return X[action] / pi[action]
    return X[action] if task.bug == "missing_expected_feature" else X[action] - pi @ X


def discount(task, t):
    return task.gamma ** {"missing_gamma_t": 0, "missing_gamma_t/late": t + 1}.get(task.bug, t)


def reinforce(task):
    theta, bug, G, baseline = task.w, task.bug, [0.0], task.settings["baseline"]
    w = np.array(baseline["approximator"]["initial_weights"]) if baseline else None
    for S, A, R, _ in task.episodes():
        G, frozen = returns(task, R, G[0]), theta.copy()
        for t in times(task, len(R)):
            if task.skips(S, t, len(R)):
                continue
            delta = G[t]
            if baseline:
                x = task.x(S[t], baseline["approximator"])
                delta = G[t] - w @ x
                error = delta - w @ x if bug == "baseline_fits_advantage" else delta
                error *= task.gamma**t if bug == "discounted_baseline" else 1
                w += task.scale * baseline["alpha"] * error * x
                delta = G[t] - w @ x if bug == "baseline_updated_first" else delta
            at = frozen if bug == "summed_updates" else theta
            theta += task.alpha * discount(task, t) * delta * score_function(task, at, S[t], A[t])
    return {"weights": theta} | ({"critic_weights": w} if baseline else {})


def entering(task, x, x_next):
    """What enters a trace of values."""
    return {"full_gradient": x - task.gamma * x_next, "next_state_updated": x_next}.get(task.bug, x)


def actor_critic(task):
    theta, critic = task.w, task.settings["critic"]
    w = np.array(critic["approximator"]["initial_weights"])
    decay = task.gamma * task.settings["lambda"] * (task.bug != "lambda_ignored")
    z_theta = z_w = 0
    for S, A, R, goes_on in task.episodes():
        if task.bug != "return_carried_over":
            z_theta = z_w = 0
        for t, r in enumerate(R):
            x, x_next = (task.x(s, critic["approximator"]) for s in S[t : t + 2])
            x_next = x_next * (t + 1 < len(R) or goes_on)
            delta = r + task.gamma * w @ x_next - w @ x
            share = task.gamma**t if task.bug == "discounted_baseline" else 1
            z_w = decay * z_w + share * entering(task, x, x_next)
            z_theta = decay * z_theta + discount(task, t) * score_function(task, theta, S[t], A[t])
            w += task.scale * critic["alpha"] * delta * z_w
            if task.bug == "baseline_updated_first":
                delta = r + task.gamma * w @ x_next - w @ x
            theta += task.alpha * delta * z_theta
    return {"weights": theta, "critic_weights": w}


def with_traces(task):
    w, bug, alpha, z = task.w, task.bug, task.alpha, 0 * task.w
    decay = task.settings["lambda"] * (1 if bug == "trace_decay_without_gamma" else task.gamma)
    decay *= bug != "lambda_ignored"
    kind = "accumulating" if bug == "wrong_trace" else task.settings["trace"]
    for S, A, R, goes_on in task.episodes():
        z, old = z * (bug == "return_carried_over"), 0.0
        for t, r in enumerate(R):
            x, z = task.xa(S[t], A[t]), decay * z
            x_next = task.xa(S[t + 1], A[t + 1]) * (t + 1 < len(R) or goes_on)
            now, ahead = w @ x, w @ x_next
            if kind == "replacing":
                if task.settings.get("clear_traces") and bug != "other_traces_not_cleared":
                    z = z * (1 - task.each_action(S[t]).sum(axis=0))
                z = np.where(x > 0, 1.0, z)
            else:
                scale = 1 - alpha * z @ x if kind == "true_online" else 1
                z = z + scale * entering(task, x, x_next)
            if bug == "error_recomputed":
                for i in np.flatnonzero(z):
                    w[i] += alpha * (r + task.gamma * w @ x_next - w @ x) * z[i]
                continue
            w += alpha * (r + task.gamma * ahead - now) * z
            if kind == "true_online" and bug != "dutch_trace_only":
                w += alpha * (now - old) * (z - x)
            old = ahead
    return {"weights": w}


def lambda_return(task):
    w, lam, gamma = task.w, task.settings["lambda"], task.gamma
    for S, _, R, goes_on in task.episodes():
        for t in range(T := len(R)):
            G = [
                sum(gamma**k * R[t + k] for k in range(n))
                + gamma**n * (w @ task.x(S[t + n])) * (t + n < T or goes_on)
                for n in range(1, T - t + 1)
            ]
            shares = [(1 - lam) * lam**k for k in range(len(G) - 1)] + [lam ** (len(G) - 1)]
            w += task.alpha * (np.dot(shares, G) - w @ task.x(S[t])) * task.x(S[t])
    return {"weights": w}


def differential_sarsa(task):
    w, average, n = task.w, 0.0, task.settings["n"]
    for S, A, R, goes_on in task.episodes():
        for t in range(T := len(R)):
            end, x = min(t + n, T), task.xa(S[t], A[t])
            less = 0 if task.bug == "average_reward_not_subtracted" else average
            ahead = w @ task.xa(S[end], A[end]) * (end < T or goes_on)
            delta = sum(r - less for r in R[t:end]) + ahead - w @ x
            error = R[t] - average if task.bug == "average_from_rewards" else delta
            average += task.settings["beta"] * error
            w += task.alpha * delta * x
    return {"weights": w}


def transitions(task):
    for S, A, R, goes_on in task.episodes():
        for t, r in enumerate(R):
            yield task.x(S[t]), A[t], r, task.x(S[t + 1]) * (t + 1 < len(R) or goes_on)


def lstd(task):
    A, b = task.settings["epsilon"] * np.eye(len(task.w)), 0
    for x, _, r, x_next in transitions(task):
        A, b = A + np.outer(x, x - task.gamma * x_next), b + r * x
    return {"weights": np.linalg.solve(A, b)}


def tdc(task):
    w, v = task.w, 0 * task.w
    for x, a, r, x_next in transitions(task):
        delta, rho = r + task.gamma * w @ x_next - w @ x, task.ratio(a)
        correction = task.gamma * x_next * (x @ v) * (task.bug != "missing_gradient_correction")
        w += task.alpha * rho * (delta * x - correction)
        v += task.settings["beta"] * rho * (delta - v @ x) * x
    return {"weights": w}


SOLVERS = {
    **dict.fromkeys(["gradient_mc", "mc_control"], monte_carlo),
    **dict.fromkeys(["td", "sarsa", "q_learning", "expected_sarsa"], n_step),
    **dict.fromkeys(["td_lambda", "sarsa_lambda"], with_traces),
    **{
        f.__name__: f
        for f in (reinforce, actor_critic, lambda_return, differential_sarsa, lstd, tdc)
    },
}


def solve(question, bug=None):
    """The answer to a trace question. A bug is a mistake's name, with any variant after a slash."""
    with np.errstate(all="ignore"):
        solved = [SOLVERS[x["algorithm"]["kind"]](Task(x, bug)) for x in question["cases"]]
    return [{name: w.tolist() for name, w in each.items()} for each in solved]
