"""An experiment's results, wherever they are kept. Reports, exports and charts start from here."""

import itertools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.lib.recfunctions import repack_fields

from tilewalk_core.base.arrays import Records
from tilewalk_core.base.errors import InvalidSpec
from tilewalk_core.experiments.config import Config
from tilewalk_core.experiments.spec import Params, Plan

Contents = Literal["outcomes", "curves", "weights"]
"""The fields of `Results`."""


class ConfigRuns(NamedTuple):
    config: Config
    params: Params
    runs: Records


class InPieces(Mapping[int, Records]):
    """Each config's records, read only when they are wanted. One config is kept at a time."""

    def __init__(self, configs: Collection[int], read: Callable[[int], Iterable[Records]]) -> None:
        self._configs, self.read = configs, read
        self._kept: dict[int, Records] = {}

    def __getitem__(self, config: int) -> Records:
        if config not in self._configs:
            raise KeyError(config)
        if config not in self._kept:
            self._kept.clear()
            self._kept[config] = joined(self.read(config))
        return self._kept[config]

    def __iter__(self) -> Iterator[int]:
        return iter(self._configs)

    def __len__(self) -> int:
        return len(self._configs)


def joined(pieces: Iterable[Records]) -> Records:
    """As `np.concatenate`, without holding all the pieces as well as the whole.

    A job may span an upgrade, and then has only the fields that all its pieces have.
    """
    parts = []
    for layout, alike in itertools.groupby(pieces, lambda piece: piece.dtype):
        memory = bytearray()
        for piece in alike:
            memory += piece.view(np.uint8).data
        parts.append(np.frombuffer(memory, layout))
    if len(parts) == 1:
        return parts[0]
    first, *others = ({name: x.dtype[name] for name in x.dtype.names or ()} for x in parts)
    shared = [name for name in first if all(x.get(name) == first[name] for x in others)]
    return np.concatenate([repack_fields(part[shared]) for part in parts])


@dataclass(frozen=True)
class Dataset:
    plan: Plan
    complete: bool
    load: Callable[[Contents], Mapping[int, Records]]
    """For each config that has any yet, by its number, the records of its runs in order."""

    def each(self, contents: Contents) -> Iterator[ConfigRuns]:
        """Every config of a complete dataset, with the records of its runs."""
        stored = self.load(contents)
        for number, config in enumerate(self.plan.configs):
            yield ConfigRuns(config, self.plan.params[number], stored[number])

    def one_run(self, contents: Contents, number: int, run: int) -> ConfigRuns:
        """Of a complete dataset. No more than one piece of it is held at a time."""
        config, stored = self.plan.configs[self.plan.checked(number)], self.load(contents)
        for piece in stored.read(number) if isinstance(stored, InPieces) else [stored[number]]:
            if 0 <= run < len(piece):
                return ConfigRuns(config, self.plan.params[number], piece[run : run + 1])
            run -= len(piece)
        raise InvalidSpec("run", f"must be the number of a run, 0 to {config.runs - 1}")
