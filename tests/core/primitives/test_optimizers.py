"""Adam, which skips the weights that cannot move, against a form that skips nothing."""

import math

import numpy as np
import pytest

from tilewalk_core.primitives.optimizers import Adam

STEPS, WEIGHTS = 700, 64


def adam_without_skipping(w, gradients, alphas, beta1, beta2, epsilon):
    m, v, first, second = np.zeros_like(w), np.zeros_like(w), 0.0, 0.0
    for g, alpha in zip(gradients, alphas, strict=True):
        m, v = beta1 * m + (1 - beta1) * g, beta2 * v + (1 - beta2) * (g * g)
        first, second = beta1 * first + (1 - beta1), beta2 * second + (1 - beta2)
        w = w + alpha / first * m / (1 / math.sqrt(second) * np.sqrt(v) + epsilon)
    return w


@pytest.mark.parametrize("precision", ["float32", "float64"])
@pytest.mark.parametrize("last_alpha", [0.01, 1e12], ids=["steady", "rising"])
def test_sleeping_changes_no_bit(precision, last_alpha):
    generator, settings = np.random.default_rng(0), {"beta1": 0.7, "beta2": 0.99, "epsilon": 1e-8}
    w = generator.normal(size=WEIGHTS).astype(precision)
    gradients = generator.normal(size=(STEPS, WEIGHTS)).astype(precision)
    gradients[5:400, :16] = gradients[:, 16:32] = gradients[STEPS - 200 :, 32:48] = 0
    alphas = [0.01] * (STEPS - 1) + [last_alpha]
    expected = adam_without_skipping(w, gradients, alphas, *settings.values())
    adam, slept = Adam(**settings).build(WEIGHTS, lambda size: np.zeros(size, precision)), 0
    for g, alpha in zip(gradients, alphas, strict=True):
        adam.gradient_buffer(w, alpha)[0][:] += g
        adam.finish(w, alpha)
        slept |= adam.asleep_since > 0
    assert slept.mean() == 3 / 4
    assert w.tolist() == expected.tolist()
