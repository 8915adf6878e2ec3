"""A finite environment's dynamics p(s′, r | s, a), as exact methods need them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from tilewalk_core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Model:
    moves: sparse.csr_array
    """Pr(s′ | s, a) in row s · actions + a, over non-terminal s′."""
    endings: Floats
    """states × actions: the probability of terminating."""
    rewards: Floats
    """states × actions: the expected reward."""
    start: Floats

    def chain(self, policy: Floats) -> sparse.csr_array:
        """Pr(s′ | s) under `policy` (states × actions)."""
        states, actions = policy.shape
        layout = (policy.ravel(), np.arange(policy.size), actions * np.arange(states + 1))
        return sparse.csr_array(layout, shape=(states, policy.size)) @ self.moves
