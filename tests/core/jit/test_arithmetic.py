"""The primitives that Python and the machine work out in different ways."""

import numpy as np
import pytest

from tilewalk_core.jit.kernels import compiled
from tilewalk_core.jit.matrices import Matrix, multiply
from tilewalk_core.jit.vectors import WIDTH, load, root_by_products, single_tanh, store


def add_product(c, a, b, rows, inner, size):
    sums = Matrix(c, 0, size, 1)
    multiply(sums, sums, Matrix(a, 0, size, 1), Matrix(b, 0, size, 1), rows, inner, size)


def both_ways(c, *rest):
    plain, machine = c.copy(), c.copy()
    add_product(plain, *rest)
    compiled(add_product, machine, *rest)(machine, *rest)
    assert plain.tolist() == machine.tolist()
    return plain


@pytest.mark.parametrize("precision", ["float32", "float64"])
def test_a_product_takes_the_listed_rows_and_terms(precision):
    size, rows, inner = 80, np.arange(1, 80, 7)[:11], np.array([0, 3, 4, 79])
    c, a, b = np.random.default_rng(0).normal(size=(3, size, size)).astype(precision)
    expected = c.copy()
    expected[rows] += a[rows][:, inner] @ b[inner]
    found = both_ways(c.ravel(), a.ravel(), b.ravel(), rows.copy(), inner, size)
    assert np.abs(found - expected.ravel()).max() < 50 * np.finfo(precision).eps


def test_a_term_of_32_bits_is_rounded_once():
    """c + ab falls short of halfway to the next float by 2⁻⁷⁰, which 64 bits would lose."""
    numbers = 1 + 2.0**-23, 2.0**-24 * (1 + 2.0**-23), 1 - 2.0**-23
    c, a, b = (np.full(16, x, np.float32) for x in numbers)
    assert both_ways(c, a, b, np.arange(1), np.arange(1), 16).tolist() == c.tolist()


def take_roots(x):
    for i in range(0, len(x), WIDTH):
        store(x, i, root_by_products(load(x, i)))


def test_a_root_by_products_is_the_nearest_float():
    any_bits = np.random.default_rng(0).integers(2**63, size=2**18).view(float)
    nearly_halfway = np.outer([0.5, 1, 2, 4], 1 + np.arange(-512, 512) * 2.0**-53).ravel()
    edges = np.repeat([0, 5e-324, 1e-300, 1.7e308, np.inf, np.nan, -1], WIDTH)
    x = np.r_[any_bits, nearly_halfway, edges]
    with np.errstate(invalid="ignore"):
        expected = np.sqrt(x)
    compiled(take_roots, x)(x)
    assert np.array_equal(x, expected, equal_nan=True)


def test_tanh_in_32_bits():
    x = np.r_[np.linspace(-20, 20, 100_000), 1e-20, 1e30].astype(np.float32)
    assert np.abs(single_tanh(x) / np.tanh(x.astype(float)) - 1).max() < 5e-7
    assert np.abs(single_tanh(x)).max() <= 1
