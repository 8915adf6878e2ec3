"""DQN and PPO in Rejax 0.1.3, with the settings of a Tilewalk spec.

    python -m benchmarks.baselines.rejax_baseline SPEC

SPEC is JSON, with every setting written out. Prints one JSON line. `seconds` is the CPU time of the
compiled training alone: it evaluates nothing and records no curve. Several runs go through `vmap`.

Rejax steps several environments at once, where Tilewalk steps one. Each update sees as many new
steps, and as large a minibatch, as Tilewalk's does. Three things differ from Rejax as it comes:

* Its DQN samples without replacement, which sorts the whole memory for every minibatch. Here it
  samples with replacement, as Tilewalk does.
* Its PPO also clips the critic's change. Here the critic's loss is the squared error alone.
* States are scaled to [0, 1], as Tilewalk's are.

Random numbers come from Philox, which is quicker on a CPU than the default. Rejax clips each entry
of a gradient where Tilewalk shortens the whole, and it draws its first weights in another way.
"""

import json
import sys
import time

import jax
import numpy as np
import optax
import rejax
from gymnax.environments import CartPole
from rejax.buffers import ReplayBuffer
from rejax.evaluate import evaluate

PPO_ENVIRONMENTS = 4
BOUNDS = np.array([2.4, 3.0, np.radians(12), 3.5], np.float32)


class ScaledCartPole(CartPole):
    def reset_env(self, key, params):
        observation, state = super().reset_env(key, params)
        return 0.5 + observation / (2 * BOUNDS), state

    def step_env(self, key, state, action, params):
        observation, *rest = super().step_env(key, state, action, params)
        return 0.5 + observation / (2 * BOUNDS), *rest


def sample_with_replacement(buffer, count, key):
    picks = jax.random.randint(key, (count,), 0, buffer.num_entries)
    return jax.tree.map(lambda column: column[picks], buffer.data)


class PlainCriticPpo(rejax.PPO):
    def update_critic(self, ts, batch):
        def loss(weights):
            values = self.critic.apply(weights, batch.trajectories.obs)
            return optax.l2_loss(values, batch.targets).mean()

        gradients = jax.grad(loss)(ts.critic_ts.params)
        return ts.replace(critic_ts=ts.critic_ts.apply_gradients(grads=gradients))


def dqn(settings, steps, network, **shared):
    ReplayBuffer.sample = sample_with_replacement
    epsilon, updates = settings["epsilon"], steps // settings["update_every"]
    algorithm = rejax.DQN.create(
        **shared,
        agent_kwargs={"activation": network["activation"]},
        learning_rate=optax.linear_schedule(settings["alpha"]["start"], 0, updates),
        num_envs=settings["update_every"],
        buffer_size=settings["memory"],
        fill_buffer=settings["learning_starts"],
        batch_size=settings["batch_size"],
        target_update_freq=settings["target_every"],
        polyak=1 - settings["tau"],
        ddqn=settings["double"],
        eps_start=epsilon["start"],
        eps_end=epsilon["end"],
        exploration_fraction=epsilon["over"] / steps,
    )
    return algorithm.replace(agent=algorithm.agent.clone(hidden_layer_sizes=network["hidden"]))


def ppo(settings, steps, network, **shared):
    updates = steps * settings["epochs"] // settings["batch_size"]
    return PlainCriticPpo.create(
        **shared,
        agent_kwargs={"activation": network["activation"], "hidden_layer_sizes": network["hidden"]},
        learning_rate=optax.linear_schedule(settings["alpha"]["start"], 0, updates),
        num_envs=PPO_ENVIRONMENTS,
        num_steps=settings["rollout"] // PPO_ENVIRONMENTS,
        num_epochs=settings["epochs"],
        num_minibatches=settings["rollout"] // settings["batch_size"],
        clip_eps=settings["clip"],
        gae_lambda=settings["lambda"],
        ent_coef=settings["entropy"],
        max_grad_norm=settings["max_gradient_norm"],
    )


def main():
    spec = json.loads(sys.argv[1])
    settings, steps, runs = spec["algorithm"], spec["steps"], spec["runs"]
    algorithm = {"dqn": dqn, "ppo": ppo}[settings["kind"]](
        settings,
        steps,
        spec["approximator"] | {"hidden": tuple(spec["approximator"]["hidden"])},
        env=ScaledCartPole(),
        gamma=spec["gamma"],
        total_timesteps=steps,
        eval_freq=steps,
        skip_initial_evaluation=True,
    ).replace(eval_callback=lambda *_: ())

    def train(key):
        return algorithm.train(key)[0]

    def mean_return(state):
        playing = algorithm.make_act(state), state.rng, algorithm.env, algorithm.env_params
        return evaluate(*playing, 16, algorithm.env_params.max_steps_in_episode)[1].mean()

    keys = jax.random.split(jax.random.key(0, impl="philox2x32"), runs)
    each, keys = (jax.vmap, keys) if runs > 1 else (lambda function: function, keys[0])
    compiled = jax.jit(each(train)).lower(keys).compile()
    started = time.process_time()
    states = jax.block_until_ready(compiled(keys))
    seconds = time.process_time() - started
    returns = np.ravel(jax.jit(each(mean_return))(states)).round().tolist()
    steps = int(states.global_step.sum())
    print(json.dumps({"steps": steps, "seconds": seconds, "sanity": {"returns": returns}}))


if __name__ == "__main__":
    main()
