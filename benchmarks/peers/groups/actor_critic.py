"""One-step actor–critic with tile coding, beside JAX."""

from benchmarks.peers.rows import Row, program

PEER = "JAX"


def row(name, environment, tiles, alpha, critic_alpha, more, runs, steps):
    tiles, tilings = {"kind": "tiles"} | tiles, tiles["tilings"]
    critic = {"approximator": tiles, "alpha": critic_alpha / tilings}
    algorithm = {"kind": "actor_critic", "alpha": alpha / tilings, "critic": critic} | more
    spec = {"environment": {"kind": environment}, "approximator": tiles, "algorithm": algorithm}
    title = f"actor–critic, {environment}, {tilings} tilings"
    peer = program("benchmarks.baselines.jax_actor_critic", name)
    return Row(name, title, spec | {"runs": runs, "steps": steps}, peer, target=2)


ANGLE, AVERAGE = {"wrap": [True, False]}, {"beta": "2^-6"}
ROWS = [
    row("A1", "pendulum", {"tilings": 32, "tiles": 8} | ANGLE, 0.25, 2, AVERAGE, 50, 20_480),
    row("A2", "pendulum", {"tilings": 8, "tiles": 12} | ANGLE, 0.25, 1, AVERAGE, 50, 20_480),
    row("A3", "mountain_car", {"tilings": 32, "tiles": 6}, 0.02, 0.5, {}, 20, 51_200),
]
