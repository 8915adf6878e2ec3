"""Finding runs × points of learning curves in a table or an array."""

import io
import re
from collections.abc import Sequence

import numpy as np

from tilewalk.files.cells import COMMA, POINT, Cell, Table, is_number
from tilewalk_core.arrays import Floats

Grid = list[list[Cell]]

TIME_NAMES = ("episode", "episodes", "step", "steps")
NAMES_TIME = re.compile(r"(episode|step)s?(?![a-z])", re.I).match
NAMES_RUN = re.compile(r"(run|seed|trial)s?(?![a-z])", re.I).match
SHORTEST_RULER = 3
"""Fewer numbers than this may count upward by chance, so are labels only if they are spare."""


def npy_numbers(content: bytes) -> Floats:
    try:
        array = np.asarray(np.load(io.BytesIO(content), allow_pickle=False))
    except Exception:  # NumPy's header parser raises many kinds
        array = np.empty(0, object)
    if array.dtype.kind not in "fiu":
        raise ValueError("is not an array of numbers; use np.save(path, np.array(curves, float))")
    return array.astype(float)


def from_npy(content: bytes, points: Sequence[int], runs: int) -> Floats:
    """A square array has a run in each row."""
    array = np.atleast_2d(npy_numbers(content).squeeze())
    for turned in (array, array.T):
        if turned.shape == (runs, len(points)):
            return turned
    raise ValueError(f"has the shape {array.shape}; {_needed(points, runs)}")


def from_table(text: str, points: Sequence[int], runs: int, metric: str) -> Floats:
    table = Table(text)
    for header in table.headers:
        names = [cell.text.lower() for cell in header]
        time = next((name for name in TIME_NAMES if name in names), None)
        if "run" in names and time:
            return _from_long_table(table, names, time, points, runs, metric)

    grid, header, indexes = _peeled(table.headers[-1:] + table.body, points, runs)
    values = np.reshape(table.numbers([c for row in grid for c in row]), (len(grid), -1))
    layouts = {"rows": values, "columns": values.T}
    said = _where_runs_lie(header, indexes, points)
    fitting = [name for name, array in layouts.items() if array.shape == (runs, len(points))]
    if not fitting:
        found = f"lines {grid[0][0].line} to {grid[-1][0].line} hold {len(grid)} rows"
        raise ValueError(f"{found} of {len(grid[0])} values; {_needed(points, runs)}")
    if said is None and len(fitting) == 2 and runs > 1:
        reason = f"has {runs} rows and {runs} columns, so a run could be either"
        raise ValueError(f"{reason}; add a first column headed 'run' or 'episode'")
    if said and said not in fitting:
        found = f"its labels give {len(layouts[said])} runs, as {said}"
        raise ValueError(f"{found}; {_needed(points, runs)}")
    return layouts[said or fitting[0]]


def _peeled(rows: Grid, points: Sequence[int], runs: int) -> tuple[Grid, list[Cell], Grid]:
    """The values; the header over them; and each index column, led by its heading."""
    spare_row = len(rows) - 1 in (runs, len(points))
    # The first row is also tried without the cell that may stand over an index column.
    has_header = any(_are_labels(rows[0][skip:], points, spare_row) for skip in (0, 1))
    header, body = (rows[0], rows[1:]) if has_header else ([Cell("", 0, 0)] * len(rows[0]), rows)
    if not body:
        raise ValueError(f"line {header[0].line} is a header with no values below it")
    indexes: Grid = []
    kept: list[int] = []
    for k, (heading, *column) in enumerate(zip(header, *body, strict=True)):
        spare_column = len(header) - len(indexes) > (runs if len(body) != runs else len(points))
        is_time = heading.text.lower() in TIME_NAMES and len(column) == len(points)
        if is_time:
            _check_times(column, points)
        named = is_time or heading.text.lower() == "run" or not any(map(is_number, column))
        if named or (not kept and _are_labels(column, points, spare_column)):
            indexes.append([heading, *column])
        else:
            kept.append(k)
    if not kept:
        raise ValueError(f"holds only labels; {_needed(points, runs)}")
    return [[row[k] for k in kept] for row in body], [header[k] for k in kept], indexes


def _are_labels(cells: list[Cell], points: Sequence[int], spare: bool) -> bool:
    """Names, or numbers that only count the cells off."""
    if not any(map(is_number, cells)):
        return any(cell.text for cell in cells)
    return (spare or len(cells) >= SHORTEST_RULER) and _counts(cells, points)


def _counts(cells: list[Cell], points: Sequence[int]) -> bool:
    rulers = (points, range(len(cells)), range(1, len(cells) + 1))
    return any(_reads_as(cells, ruler) for ruler in rulers)


def _reads_as(cells: list[Cell], numbers: Sequence[int]) -> bool:
    return len(cells) == len(numbers) and all(
        number in _readings(cell) for cell, number in zip(cells, numbers, strict=True)
    )


def _readings(cell: Cell) -> set[float]:
    return {notation.read(cell) for notation in (POINT, COMMA) if notation.fits(cell.text)}


def _check_times(column: list[Cell], points: Sequence[int]) -> None:
    if not _counts(column, points):
        cell, point = next(
            p for p in zip(column, points, strict=True) if p[1] not in _readings(p[0])
        )
        raise cell.fault(f"is where {point} should be; record the points asked for, in order")


def _where_runs_lie(header: list[Cell], indexes: Grid, points: Sequence[int]) -> str | None:
    """`rows` or `columns`, if the labels say."""
    down, across = [cell.text for index in indexes for cell in index[:2]], header[0].text
    if any(map(NAMES_TIME, down)) or NAMES_RUN(across):
        return "columns"
    if any(map(NAMES_RUN, down)) or NAMES_TIME(across):
        return "rows"
    if points[-1] > len(points):  # otherwise run numbers look the same
        if any(_reads_as(index[1:], points) for index in indexes):
            return "columns"
        if _reads_as(header, points):
            return "rows"
    return None


def _from_long_table(
    table: Table, names: list[str], time: str, points: Sequence[int], runs: int, metric: str
) -> Floats:
    others = [name for name in names if name not in ("run", time, "metric", "")]
    value = next((name for name in (metric, "value") if name in others), None)
    if value is None and len(others) != 1:
        raise ValueError(f"needs a column headed '{metric}' beside 'run' and '{time}'")
    rows = [dict(zip(names, row, strict=True)) for row in table.body]
    if "metric" in names:
        rows = [row for row in rows if row["metric"].text == metric]
    position = {float(point): k for k, point in enumerate(points)}
    curves: dict[str, dict[int, float]] = {}
    numbers = table.numbers([row[value or others[0]] for row in rows])
    for row, number in zip(rows, numbers, strict=True):
        curve = curves.setdefault(row["run"].text, {})
        if len(known := _readings(row[time]) & position.keys()) != 1:
            raise row[time].fault(f"is not one of the points; {_needed(points, runs)}")
        if (k := position[known.pop()]) in curve:
            raise row[time].fault(f"comes twice in run {row['run'].text!r:.40}; keep one")
        curve[k] = number
    for run, curve in curves.items():
        if missing := [point for k, point in enumerate(points) if k not in curve]:
            raise ValueError(f"run {run!r:.40} has no row for {time} {missing[0]}; add it")
    if len(curves) != runs:
        raise ValueError(f"holds {len(curves)} runs of {metric}; {_needed(points, runs)}")
    return np.array([[curve[k] for k in range(len(points))] for curve in curves.values()])


def _needed(points: Sequence[int], runs: int) -> str:
    return f"{runs} runs are needed, each of {len(points)} points, {points[0]} to {points[-1]}"
