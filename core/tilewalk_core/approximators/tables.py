"""The features of a finite environment, worked out once and kept in the quickest form."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tilewalk_core.approximators.encoder import Encoder
from tilewalk_core.approximators.encodings import NO_ONES, Listed, OneHot, Strip, Window
from tilewalk_core.base.arrays import Floats, Indices, Ints, aligned_zeros
from tilewalk_core.base.cancelling import checkpoint
from tilewalk_core.base.memo import memoize
from tilewalk_core.base.spaces import Finite, Space, State
from tilewalk_core.jit.lanes import lanes_of
from tilewalk_core.jit.parts import Size, fixed, part, size_of, unsigned
from tilewalk_core.jit.vectors import WIDTH, padded

CHUNK_ENTRIES = 1_000_000
MOST_PATTERNS = 64


@dataclass(frozen=True, eq=False)
class FeatureTable:
    rows: sparse.csr_array
    """Feature vectors in the callers' order. Neighbouring states with equal features share one."""
    firsts: Ints
    """The first state of each row."""
    states: int
    places: Ints
    """Where each feature lies inside. Ordered by first use, a state's tiles are neighbours."""


class FeatureMap(Protocol):
    def cost(self, space: Space) -> float: ...

    def features_at(self, space: Space, states: NDArray[Any]) -> sparse.csr_array: ...


@memoize
def feature_table(approximator: FeatureMap, space: Finite) -> FeatureTable:
    chunk = max(1, int(CHUNK_ENTRIES / approximator.cost(space)))
    pieces, firsts = [], []
    for first in range(0, space.size, chunk):
        checkpoint()
        piece = approximator.features_at(space, np.arange(first, min(first + chunk, space.size)))
        changes = np.diff((piece[1:] != piece[:-1]).indptr) > 0
        new = np.flatnonzero(np.concatenate([[True], changes]))
        pieces.append(piece[new])
        firsts.append(first + new)
    rows = sparse.vstack(pieces, format="csr")
    checkpoint()
    row_numbers = np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))
    first_use, last_use = np.full((2, rows.shape[1]), rows.shape[0])
    np.minimum.at(first_use, rows.indices, row_numbers)
    np.minimum.at(last_use, rows.indices, -row_numbers)
    places = np.argsort(np.lexsort((-last_use, first_use)))
    return FeatureTable(rows, np.concatenate(firsts), space.size, places)


@part
class OneHotTable(NamedTuple):
    places: Indices  # by state
    stride: int

    def encode(self, s: State, w: Floats) -> Any:
        return OneHot(int(self.places[unsigned(s)]), self.stride)


@part
class StripTable(NamedTuple):
    values: Floats
    strips: Indices  # by state: (where its values start, the place of its first feature)
    blocks: Size
    stride: int
    ones: tuple[Size, Size]

    def encode(self, s: State, w: Floats) -> Any:
        first, place = int(self.strips[unsigned(s), 0]), int(self.strips[unsigned(s), 1])
        return Strip(self.values, first, place, self.blocks, self.stride, self.ones)


@part
class WindowTable(NamedTuple):
    values: Floats
    windows: Indices  # like a `StripTable`'s strips
    length: Size
    stride: int

    def encode(self, s: State, w: Floats) -> Any:
        first, place = int(self.windows[unsigned(s), 0]), int(self.windows[unsigned(s), 1])
        return Window(self.values, first, place, self.length, self.stride)


def suited_to(w: Floats, encoder: Encoder) -> Encoder:
    """The quickest form of an encoder for these weights. In lanes, padding is only more work."""
    if not (isinstance(encoder, StripTable) and lanes_of(w) > 1):
        return encoder
    width = size_of(encoder.blocks) * WIDTH
    used = encoder.values.reshape(-1, width) != 0
    before, after = used.argmax(axis=1), used[:, ::-1].argmax(axis=1)
    length = int(np.max(width - before - after, where=used.any(axis=1), initial=1))
    shifts = np.minimum(before, width - length).astype(np.uint32)
    windows = encoder.strips + shifts[encoder.strips[:, :1] // width]
    return WindowTable(encoder.values, windows, fixed(length, most=2 * WIDTH), encoder.stride)


@part
class ListTable(NamedTuple):
    places: Indices
    values: Floats
    spans: Indices  # by state: (first entry, end)
    stride: int

    def encode(self, s: State, w: Floats) -> Any:
        first, end = int(self.spans[unsigned(s), 0]), int(self.spans[unsigned(s), 1])
        return Listed(self.places, self.values, first, end, self.stride)


@memoize
def table_encoder(table: FeatureTable) -> Encoder:
    rows, stride = table.rows, padded(len(table.places))
    places, counts = table.places[rows.indices], np.diff(rows.indptr)

    def by_state(*columns: Any) -> Indices:
        per_row = np.column_stack(columns).astype(np.uint32)
        return per_row.repeat(np.diff(table.firsts, append=table.states), axis=0)

    if np.all(counts == 1) and np.all(rows.data == 1):
        return OneHotTable(by_state(places).ravel(), stride)

    lowest, highest = np.zeros((2, len(counts)), np.int64)
    used = counts > 0
    lowest[used] = np.minimum.reduceat(places, rows.indptr[:-1][used]) // WIDTH * WIDTH
    highest[used] = np.maximum.reduceat(places, rows.indptr[:-1][used])
    width = int(padded(np.max(highest - lowest) + 1))
    if width > 4 * counts.mean() + WIDTH:
        spans = by_state(rows.indptr[:-1], rows.indptr[1:])
        return ListTable(places.astype(np.uint32), rows.data, spans, stride)

    lowest = np.minimum(lowest, stride - width)
    strips = aligned_zeros(len(counts), width)
    strips.ravel()[np.repeat(width * np.arange(len(counts)) - lowest, counts) + places] = rows.data
    strips, numbers = _without_repeats(strips)
    starts = by_state(width * numbers, lowest)
    return StripTable(strips.ravel(), starts, fixed(width // WIDTH), stride, _ones(strips))


def _ones(strips: Floats) -> tuple[Size, Size]:
    """Blocks that are all ones in every state, as they are in the middle of many tilings."""
    full = np.flatnonzero((strips.reshape(len(strips), -1, WIDTH) == 1).all(axis=(0, 2)))
    unrolled = isinstance(fixed(strips.shape[1] // WIDTH), tuple)
    if not (unrolled and len(full) and len(full) == full[-1] + 1 - full[0]):
        return NO_ONES
    return fixed(int(full[0])) or (), fixed(int(full[-1]) + 1)


def _without_repeats(strips: Floats) -> tuple[Floats, Ints]:
    """Shifted tiles repeat a few patterns, which then stay in the processor's nearest cache."""
    numbers: dict[bytes, int] = {}
    each = []
    for strip in strips:
        each.append(numbers.setdefault(strip.tobytes(), len(numbers)))
        if len(numbers) > MOST_PATTERNS:
            return strips, np.arange(len(strips))
    patterns = aligned_zeros(len(numbers), strips.shape[1])
    patterns[each] = strips
    return patterns, np.array(each)
