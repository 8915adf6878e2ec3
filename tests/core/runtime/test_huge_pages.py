"""Arrays that share a huge page, which is used again once all of them are gone."""

import numpy as np

from tilewalk_core.base.arrays import aligned_zeros
from tilewalk_core.base.huge_pages import on_a_huge_page


def filled(count, size):
    with on_a_huge_page(True):
        arrays = [aligned_zeros(size) for _ in range(count)]
    assert not any(array.any() or array.ctypes.data % 64 for array in arrays)
    for number, array in enumerate(arrays):
        array[:] = number + 1
    return arrays


def test_arrays_start_as_zeros_and_stay_apart_even_beyond_a_page():
    filled(3, 100)
    arrays = filled(500, 1000)
    assert [np.unique(array).tolist() for array in arrays] == [[n + 1] for n in range(500)]


def test_a_view_keeps_its_page_from_being_used_again():
    kept = filled(3, 100)[2].reshape(10, 10)[5]
    filled(9, 50)
    assert kept.tolist() == [3] * 10
