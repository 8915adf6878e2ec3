from benchmarks.fuzzing.__main__ import QUICK, main


def test_a_short_fuzz_finds_nothing(tmp_path):
    assert main(tmp_path, QUICK, seed=0)
