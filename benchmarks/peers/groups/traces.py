"""The λ methods beside their own one-step forms."""

from benchmarks.peers.rows import Row, in_process

PEER = "one-step"
LAMBDAS = (0, 0.1, 0.5, 0.9, 0.99)
WALK, CAR = {"kind": "random_walk"}, {"kind": "mountain_car"}
TILES = {"kind": "tiles", "tilings": 8, "tiles": 8}
PENDULUM_TILES = {"kind": "tiles", "tilings": 32, "tiles": 8, "wrap": [True, False]}
ACTOR_CRITIC = {
    "kind": "actor_critic",
    "alpha": "0.02/32",
    "critic": {"approximator": PENDULUM_TILES, "alpha": "0.02/32"},
}


def rows(letter, title, environment, approximator, one_step, changes, **length):
    """`changes` make the one-step algorithm its λ form. Step sizes are too small to diverge."""
    spec = {"environment": environment, "approximator": approximator, "runs": 10} | length
    peer = in_process(spec | {"algorithm": one_step})
    for lambda_ in LAMBDAS:
        ours = spec | {"algorithm": one_step | changes | {"lambda": lambda_}}
        if ours["algorithm"] != one_step:
            yield Row(f"L{letter}{lambda_}", f"{title}, λ = {lambda_}", ours, peer, target=0.5)


def prediction(letter, title, approximator, alpha, episodes):
    td, changes = {"kind": "td", "alpha": alpha}, {"kind": "td_lambda"}
    return rows(letter, f"TD(λ), {title}", WALK, approximator, td, changes, episodes=episodes)


def control(letter, trace):
    sarsa, changes = {"kind": "sarsa", "alpha": "0.05/8"}, {"kind": "sarsa_lambda", "trace": trace}
    title = f"Sarsa(λ), {trace}, Mountain Car, 8 tilings"
    return rows(letter, title, CAR, TILES, sarsa, changes, episodes=400)


ROWS = [
    *prediction("a", "10 groups", {"kind": "aggregation", "groups": 10}, 1e-3, 12_000),
    *prediction("b", "table of 1000", {"kind": "tabular"}, 1e-2, 12_000),
    *prediction("c", "50 tilings", {"kind": "tiles", "tilings": 50, "tiles": 5}, 1e-5, 4000),
    *control("d", "replacing"),
    *control("e", "true_online"),
    *rows(
        "f",
        "actor–critic, pendulum, 32 tilings",
        {"kind": "pendulum"},
        PENDULUM_TILES,
        ACTOR_CRITIC | {"lambda": 0},
        {},
        steps=50_000,
    ),
]
