"""With an empty compile cache, a small job runs as plain Python and a sweep compiles ahead."""

import subprocess
import sys
import threading

import numpy as np
import pytest

import tilewalk
from tilewalk_core.experiments.config import Config
from tilewalk_core.experiments.plain import suits_plain_python
from tilewalk_core.jit import cache, kernels, plain
from tilewalk_core.jit.elsewhere import OtherProcess
from tilewalk_core.jit.packing import structure_of
from tilewalk_core.jit.vectors import add_scaled
from tilewalk_core.limits import Limits

TINY = {
    "environment": {"kind": "random_walk"},
    "approximator": {"kind": "aggregation", "groups": 10},
    "algorithm": {"kind": "td", "alpha": 0.1},
    "episodes": 5,
    "runs": 2,
}
DIVERGING = TINY | {"algorithm": {"kind": "td", "alpha": 1e100}}


def numbers(spec):
    result = tilewalk.run(spec)
    return (
        result.weights.tobytes(),
        result.curves["rmsve"].runs.tobytes(),
        result.summary["configs"],
    )


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    """Call it to begin. It gives a list that grows whenever machine code is asked for."""

    def begin():
        asked = []
        monkeypatch.setenv("TILEWALK_CACHE_DIR", str(tmp_path))
        monkeypatch.setattr(plain, "MOST_SECONDS", 1000)
        monkeypatch.setattr(kernels, "_kernel", lambda *x: asked.append(x) or kernel(*x))
        cache.cache_folder.cache_clear()
        return asked

    kernel = kernels._kernel
    yield begin
    cache.cache_folder.cache_clear()


@pytest.mark.parametrize("spec", [TINY, DIVERGING], ids=["learning", "diverging"])
def test_plain_python_gives_the_numbers_of_machine_code(spec, empty_cache):
    expected = numbers(spec)
    asked = empty_cache()
    assert numbers(spec) == expected
    assert not asked


CAR = {"environment": {"kind": "mountain_car"}, "episodes": 1, "max_steps": 10}
TILES, REINFORCE = {"kind": "tiles"}, {"kind": "reinforce", "alpha": 0.1}


@pytest.mark.parametrize(
    ("changes", "suits"),
    [
        ({}, True),
        ({"runs": 10_000}, False),
        ({"approximator": {"kind": "polynomial", "order": 3}}, True),
        (CAR | {"approximator": {"kind": "polynomial", "order": 3}}, False),
        (CAR | {"approximator": TILES, "algorithm": REINFORCE}, True),
        (CAR | {"approximator": TILES, "algorithm": REINFORCE, "gamma": 0.9}, False),
    ],
)
def test_only_a_small_job_whose_last_bits_agree_suits_plain_python(changes, suits, monkeypatch):
    monkeypatch.setattr(plain, "MOST_SECONDS", 1.5)
    assert suits_plain_python([Config.parse(TINY | changes).resolved(Limits())]) == suits


def test_a_job_that_is_repeated_ends_up_compiled(empty_cache, tmp_path):
    asked = empty_cache()
    numbers(TINY)
    [spent] = tmp_path.rglob("*.seconds")
    assert float(spent.read_text()) > 0
    spent.write_text("600\n400\n")
    numbers(TINY)
    assert asked


def test_a_job_that_outlasts_its_estimate_begins_again_compiled(empty_cache, monkeypatch):
    longer = TINY | {"episodes": 2000}
    expected = numbers(longer)
    asked = empty_cache()
    monkeypatch.setattr(cache.CacheEntry, "plain_seconds", lambda _: plain.MOST_SECONDS - 0.01)
    assert numbers(longer) == expected
    assert asked


def test_the_later_kernels_of_a_sweep_are_compiled_while_the_first_is_missing(monkeypatch):
    structures, both = set(), threading.Event()

    def missing(_function, structure, _outside):
        kernels.before_compiling.get()()
        structures.add(structure)
        if len(structures) == 2:
            both.set()
        both.wait(20)
        raise ZeroDivisionError

    monkeypatch.setattr(kernels, "_kernel", missing)
    with pytest.raises(ZeroDivisionError):
        tilewalk.run(TINY | {"sweep": {"algorithm.n": [1, 2]}}, workers=2)  # in one shard
    assert both.is_set()


@pytest.mark.parametrize(("python", "kept"), [(sys.executable, 1), ("no-such-python", 0)])
def test_another_process_fills_the_cache_or_leaves_nobody_waiting(
    python, kept, empty_cache, tmp_path, monkeypatch
):
    empty_cache()
    monkeypatch.setattr(sys, "executable", python)
    wanted = add_scaled, structure_of((np.zeros(8), 0, 2.0, np.ones(8), 0, 1))
    OtherProcess().compile([wanted])
    assert kernels.promised.pop(wanted).is_set()
    assert len(list(tmp_path.rglob("*.kernel"))) == kept
    assert (kernels.unfilled_entry(*wanted) is None) == kept


def test_a_cached_run_does_not_import_numba():
    tilewalk.run("figure-9.1")
    script = "import sys, tilewalk; tilewalk.run('figure-9.1'); print('numba' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"
