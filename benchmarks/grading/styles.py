"""Right solutions in other styles, from the features that a problem lists, without NumPy."""

import math


def sparse_features(listing):
    rows = {str(row["state"]): row for row in listing["states"]}
    return lambda state: list(
        zip(rows[str(state)]["indices"], rows[str(state)]["values"], strict=True)
    )


class Agent:
    """An RL-Glue agent for TD(0), gradient Monte Carlo or REINFORCE on two actions."""

    def agent_init(self, case, listing):
        self.x, self.size = sparse_features(listing), listing["size"]
        self.w = list(case["approximator"]["initial_weights"])
        self.kind, self.alpha = case["algorithm"]["kind"], case["algorithm"]["alpha"]
        self.gamma = case["gamma"]

    def value(self, state, block=0):
        return math.fsum(self.w[block * self.size + i] * x for i, x in self.x(state))

    def add(self, state, amount, block=0):
        for i, x in self.x(state):
            self.w[block * self.size + i] += x * amount * self.alpha

    def agent_start(self, state, action):
        self.seen, self.rewards = [(state, action)], []

    def agent_step(self, reward, state, action):
        self.learn(reward, self.gamma * self.value(state))
        self.seen.append((state, action))

    def learn(self, reward, ahead):
        self.rewards.append(reward)
        if self.kind == "td":
            self.add(self.seen[-1][0], ahead - self.value(self.seen[-1][0]) + reward)

    def agent_end(self, reward):
        self.learn(reward, 0.0)
        for t, (state, action) in enumerate(self.seen):
            G = sum(r * self.gamma**k for k, r in enumerate(self.rewards[t:]))
            if self.kind == "gradient_mc":
                self.add(state, G - self.value(state))
            elif self.kind == "reinforce":
                right = (1 + math.tanh((self.value(state, 1) - self.value(state, 0)) / 2)) / 2
                amount = self.gamma**t * G * ((action == "right") - right)
                self.add(state, amount, 1)
                self.add(state, -amount, 0)


def as_agent(question):
    answers = []
    for case, listing in zip(question["cases"], question["features"], strict=True):
        agent = Agent()
        agent.agent_init(case, listing)
        for episode in case["episodes"]:
            states, actions, rewards = episode["states"], episode["actions"], episode["rewards"]
            agent.agent_start(states[0], actions[0])
            for step in zip(rewards, states[1:], actions[1:], strict=False):
                agent.agent_step(*step)
            if episode["terminated"]:
                agent.agent_end(rewards[-1])
            else:
                agent.agent_step(rewards[-1], episode["last_state"], None)
        answers.append({"weights": agent.w})
    return answers


def printed(answer):
    """As if written to a file with 14 significant digits, and read back."""
    return [{name: [float(f"{x:.14g}") for x in w] for name, w in each.items()} for each in answer]
