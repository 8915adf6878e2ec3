"""Finding one run among the pieces that an experiment is stored in."""

import numpy as np
import pytest

from tests.support.jobs import TINY
from tilewalk_core.base.errors import InvalidSpec
from tilewalk_core.experiments.spec import ExperimentSpec, plan_experiment
from tilewalk_core.limits import Limits
from tilewalk_core.results.dataset import Dataset, InPieces


def test_a_run_is_found_in_whichever_piece_holds_it():
    plan = plan_experiment(ExperimentSpec.parse(TINY | {"runs": 6}), Limits())
    records = np.array([(10 * run,) for run in range(6)], [("weights", float)])
    pieces = InPieces([0], lambda _config: np.split(records, [1, 4]))
    dataset = Dataset(plan, True, lambda _contents: pieces)
    found = [dataset.one_run("weights", 0, run).runs["weights"].tolist() for run in range(6)]
    assert found == [[0], [10], [20], [30], [40], [50]]
    for run in (-1, 6):
        with pytest.raises(InvalidSpec, match="run: must be the number of a run, 0 to 5"):
            dataset.one_run("weights", 0, run)
