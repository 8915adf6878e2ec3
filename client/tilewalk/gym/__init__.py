"""Tilewalk's environments for Gymnasium, and Gymnasium's toy-text environments for Tilewalk.

Importing this registers every environment, with ids such as `tilewalk/RandomWalk-v0`.
"""

from importlib.util import find_spec

if find_spec("gymnasium") is None:
    raise ModuleNotFoundError(
        "tilewalk.gym needs Gymnasium, which is optional: pip install 'tilewalk[gym]'",
        name="gymnasium",
    )

from tilewalk.gym.environment import TilewalkEnv
from tilewalk.gym.making import make, register_all
from tilewalk.gym.toy_text import to_mdp

__all__ = ["TilewalkEnv", "make", "to_mdp"]

register_all()
