"""Seeded request bodies: sound ones drawn from the catalog, and ways to spoil them."""

import copy
import math
import random

EDGES = [0, 1, 2, 3, 7, 64, 0.5, 0.999, 1e-9, 5e-324, -1, -0.0, 1e9, 1e308, -1e308]
HOSTILE = [
    *(None, True, math.nan, math.inf, 2**31, 2**63, 10**12, 10**30, 10**400),
    *("", "left", "1/0", "2^9999", "\x00", "\ud800", "é" * 300),
    *([], [[]], [0], [1, 2], [[0, 1]], [0.5, 0.5], [None], {}, {"kind": None}, {"kind": []}),
    *({"\ud800": 1}, {"": {}}),
]


class Inputs(random.Random):
    def __init__(self, seed, catalog):
        super().__init__(seed)
        self.catalog = catalog

    def part(self, section, **wanted):
        """The catalog's example of some kind, at times with one more field set."""
        entries = [entry for entry in self.catalog[section] if wanted.items() <= entry.items()]
        entry = self.choice(entries)
        part = copy.deepcopy(entry["example"])
        if entry["fields"] and self.random() < 0.5:
            name, field = self.choice(sorted(entry["fields"].items()))
            kinds = {"alpha": "schedules", "epsilon": "schedules", "optimizer": "optimizers"}
            kinds |= {"initial_weights": "distributions"}
            if name in kinds and self.random() < 0.7:
                part[name] = self.part(kinds[name])
            elif field.get("type") == "boolean":
                part[name] = not field.get("default")
            else:
                part[name] = self.choice(field.get("enum", EDGES))
        return part

    def mdp(self):
        """Traps, unreachable states, endless loops and extreme rewards all come up."""
        states, actions = self.randint(1, 5), self.randint(1, 3)
        transitions = [
            {
                "state": state,
                "action": action,
                "next": self.choice([None, *range(states)]),
                "probability": probability,
                "reward": self.choice(EDGES if self.random() < 0.1 else [-1, 0, 1]),
            }
            for state in range(states)
            for action in range(actions)
            for probability in self.choice([[1], [0.5, 0.5], [1, 0], [1 - 1e-12, 1e-12]])
        ]
        sizes = {"states": states, "actions": actions, "start": self.randrange(states)}
        return {"kind": "mdp", **sizes, "transitions": transitions}

    def setting(self, **wanted):
        environment = self.mdp() if self.random() < 0.3 else self.part("environments", **wanted)
        return {"environment": environment, "approximator": self.part("approximators")}

    def method(self, **entries):
        """With the examples of any catalog `entries` given for its parts."""
        method = self.setting() | {"algorithm": self.part("algorithms")}
        method |= {name: entry["example"] for name, entry in entries.items()}
        if self.random() < 0.5:
            method["gamma"] = self.choice([0, 0.9, 1])
        if self.random() < 0.1:
            method["policy"] = self.part("policies")
        continuing = any(
            entry["continuing"] and entry["kind"] == method["environment"]["kind"]
            for entry in self.catalog["environments"]
        )
        length = {"steps": 20} if continuing else {"episodes": 2, "max_steps": 20}
        return method | length | {"seed": self.randrange(100)}

    def experiment(self):
        extras = [
            {},
            {"runs": 3, "snapshots": [1], "record_every": 2},
            {"metrics": self.sample(sorted(self.catalog["metrics"]), 2)},
            {"sweep": {"seed": [1, 2], "gamma": [0.5, 1]}},
            {"sweep": [{"algorithm.alpha": 1e308}, {"algorithm.alpha": "2^-3"}], "tags": ["a"]},
        ]
        return self.method() | self.choice(extras)

    def analysis(self):
        extras = [{}, {"gamma": 0.9}, {"policy": self.part("policies")}, {"weights": [0.5]}]
        return self.setting(finite=True) | self.choice(extras)

    def features(self):
        width = self.choice([0, 0, 2, 4])
        state = [self.choice([0, *EDGES[:8]]) for _ in range(width)] or self.choice([0, 1])
        return self.setting() | {"states": [state]}

    def question(self):
        method = self.method()
        replayed = {name: method[name] for name in ("environment", "approximator", "algorithm")}
        thresholds = [{"reach": 0}]
        kinds = {
            "trace": replayed,
            "features": self.setting(),
            "exact": self.analysis(),
            "performance": self.setting()
            | {"thresholds": thresholds, "rollouts": 2, "max_steps": 20},
            "curve": {"experiment": method | {"runs": 30}},
        }
        [kind] = self.choices(list(kinds), [10, 4, 4, 1, 1])  # the last two compile
        return {"id": "q1", "kind": kind, "points": 1, **kinds[kind]}

    def answer(self, problem):
        """Of about the right shape, so that it is judged and not just dismissed."""

        def numbers(count):
            return [self.choice([*EDGES, math.nan, math.inf]) for _ in range(count)]

        def entry(case):
            start = case.get("approximator", {}).get("initial_weights")
            size = len(start) if isinstance(start, list) else self.randint(1, 8)
            return {"weights": numbers(size), "updates": [numbers(size)], "values": numbers(size)}

        if problem["kind"] == "curve":
            return {"runs": [numbers(self.choice([2, 3]))] * 30}
        return (
            [entry(case) for case in problem["cases"]] if problem["kind"] == "trace" else entry({})
        )

    def spoiled(self, body):
        """A copy with one value, anywhere, replaced or removed."""
        body = copy.deepcopy(body)
        holder, key = self.choice(list(_places(body)))
        if self.random() < 0.15:
            del holder[key]
        else:
            holder[key] = copy.deepcopy(self.choice(self.choice([EDGES, HOSTILE])))
        return body

    def nudged(self, body):
        """A copy with another number in one place, which seldom needs compiling again."""
        body = copy.deepcopy(body)
        numbers = [(at, key) for at, key in _places(body) if isinstance(at[key], int | float)]
        holder, key = self.choice(numbers)
        holder[key] = self.choice([0, 1, 2, 3, 7, 64] if isinstance(holder[key], int) else EDGES)
        return body


def _places(holder):
    for key, value in holder.items() if isinstance(holder, dict) else enumerate(holder):
        yield holder, key
        if isinstance(value, dict | list):
            yield from _places(value)
