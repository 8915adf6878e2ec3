"""Finds what learns: at each step, looks at the numbers that the code can reach."""

import sys
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from types import FrameType, FunctionType, ModuleType
from typing import Any

import numpy as np

from .vocabulary import SINGLE_WEIGHTS, WEIGHTS

CONTAINERS = (np.ndarray, list, tuple, dict, deque)
NUMBERS = (float, int, np.number)
DEEPEST, MOST_PARTS, MOST_NUMBERS = 4, 5000, 5_000_000
MOST_COLUMNS, MOST_REPORTED = 20_000, 8
SETTLED = 30
"""Steps. What has not changed by then is looked at no more."""
UNWATCHED = ("torch.optim", "torch.distributions", "gym", "logging", "argparse", "IPython")


class Unreadable(Exception):
    pass


class Memory:
    """The history of one array, list or dictionary, with all that it holds."""

    def __init__(self) -> None:
        self._last: dict[Any, Any] = {}
        self._events: list[tuple[int, Any, Any, Any, Any]] = []
        """The step, the part, the places in it, their old values or None if new, their values."""
        self._length: int | None = None
        self.modified = False

    def look(self, container: Any, step: int) -> bool:
        """Whether numbers that were there before have changed, to other than whole numbers."""
        if not self._last:
            _require_fixed_default(container)
        if isinstance(container, list | deque):
            if self._length not in (None, 0, len(container)):  # a history, then, and not weights
                raise Unreadable
            self._length = len(container)
        moved, known = False, bool(self._last) or isinstance(container, dict)
        for count, (part, now) in enumerate(_parts(container, (), DEEPEST)):
            if count > MOST_PARTS or now.size > MOST_NUMBERS:
                raise Unreadable
            old = self._last.get(part, now[:0])
            both = min(len(old), len(now))
            if len(places := _differences(old[:both], now[:both])):
                self._events.append((step, part, places, old[places], now[places]))
                moved = moved or bool(np.any(now[places] % 1 != 0))
            if both < len(now) and known and step:
                self._events.append(
                    (step, part, np.arange(both, len(now)), None, now[both:].copy())
                )
            if len(old) != len(now) or (len(places) and old.dtype != now.dtype):
                self._last[part] = now.copy()
            elif len(places):
                old[places] = now[places]
        self.modified |= moved
        return moved

    @property
    def grew(self) -> bool:
        return bool(self._events)

    def report(self) -> dict[str, Any] | None:
        """The numbers that changed, in the order in which they are stored. None for what is
        often cleared, as a trace is."""
        default, order = self._default(), {part: k for k, part in enumerate(self._last)}
        first: dict[tuple[int, int], float] = {}
        changes, cleared = [], set[tuple[int, int]]()
        for step, part, places, old, new in self._events:
            if old is None:
                places, new = places[new != default], new[new != default]
                old = np.full(len(new), default)
            keys = [(order[part], place) for place in places.tolist()]
            first = dict(zip(keys, old.tolist(), strict=True)) | first
            cleared.update(keys[k] for k in np.flatnonzero(new == 0))
            changes.append((step, keys, new.tolist()))
            if len(first) > MOST_COLUMNS:
                return None
        if 5 * len(cleared) > len(first):
            return None
        column = {key: k for k, key in enumerate(sorted(first))}
        listed = [[step, [column[key] for key in keys], new] for step, keys, new in changes if keys]
        return {"first": [first[key] for key in column], "changes": listed}

    def _default(self) -> float:
        """What a missing key of a dictionary stands for: the commonest value of new ones."""
        new = [values for _, _, _, old, values in self._events if old is None]
        counts = Counter(np.concatenate(new).tolist() if new else ())
        return next((value for value, count in counts.most_common(1) if count > 2), 0.0)


class Watcher:
    """`roots` gives named objects. The locals of the calling frames, up to `entry`, are added."""

    def __init__(self, roots: Callable[[], Iterable[tuple[str, Any]]], entry: FrameType) -> None:
        self._roots, self._entry = roots, entry
        self._memories: dict[str, Memory] = {}
        self._ignored: set[str] = set()
        self._unreadable: set[str] = set()
        self.step = 0
        self.learned: set[int] = set()
        """The steps before which something has learned."""

    def look(self, step: int) -> None:
        moved, seen = False, set[int]()
        with np.errstate(all="ignore"):
            for root, value in [*self._roots(), *self._locals()]:
                for name, container in self._containers(root, value, DEEPEST, seen):
                    try:
                        moved |= self._memories.setdefault(name, Memory()).look(container, step)
                    except Unreadable:
                        self._ignored.add(name)
                        self._unreadable.add(name)
        self.step = step
        self.learned.update([step] * moved)
        if step == SETTLED:
            self._ignored |= {name for name, x in self._memories.items() if not x.grew}

    def report(self) -> dict[str, Any]:
        """`still` is whether there are weights, by their name, and all were seen not to change."""
        named = {k: x for k, x in self._memories.items() if WEIGHTS.fullmatch(k.rpartition(".")[2])}
        reports: list[dict[str, Any]] = []
        for name, memory in (named | self._memories).items():
            report = memory.report() if memory.modified and name not in self._ignored else None
            if report and report not in reports and len(reports) < MOST_REPORTED:
                reports.append(report)
        seen = bool(named) and self._unreadable.isdisjoint(named)
        still = seen and not any(memory.modified for memory in named.values())
        return {"memories": reports, "still": still}

    def _locals(self) -> Iterator[tuple[str, Any]]:
        frame: FrameType | None = sys._getframe()
        while frame and frame is not self._entry:
            own = not str(frame.f_globals.get("__package__")).startswith(str(__package__))
            if own and frame.f_locals is not frame.f_globals:
                code = frame.f_code.co_name
                yield from ((f"{code}.{name}", x) for name, x in frame.f_locals.items())
            frame = frame.f_back

    def _containers(
        self, name: str, value: Any, depth: int, seen: set[int]
    ) -> Iterator[tuple[str, Any]]:
        if name in self._ignored or isinstance(value, str):
            return
        if isinstance(value, NUMBERS):
            yield from [(f"{name}[]", value)] * (name.rpartition(".")[2] in SINGLE_WEIGHTS)
        elif isinstance(value, CONTAINERS) or _is_tensor(value):
            yield name, value
        elif depth and id(value) not in seen and _is_watched_object(value):
            seen.add(id(value))
            shared = {k: x for k, x in vars(type(value)).items() if isinstance(x, CONTAINERS)}
            for attribute, inner in (shared | vars(value)).items():
                if not attribute.startswith("__") and "hook" not in attribute:
                    yield from self._containers(f"{name}.{attribute}", inner, depth - 1, seen)


def _parts(value: Any, path: tuple[Any, ...], depth: int) -> Iterator[tuple[Any, Any]]:
    """Flat arrays. A dictionary's keys keep their order, so it is like a list that grows."""
    if _is_tensor(value):
        value = value.detach().cpu().numpy()
    if isinstance(value, np.ndarray) and value.dtype != object:
        if value.dtype.kind == "f":
            yield path, value.ravel()
    elif isinstance(value, NUMBERS):
        yield path, np.array([value], float)
    elif isinstance(value, CONTAINERS) and depth:
        items = list(value.values() if isinstance(value, dict) else value)
        if (together := _as_array(items)) is not None:
            yield path, together
        else:
            for k, item in enumerate(items):
                yield from _parts(item, (*path, k), depth - 1)
    elif depth and _is_watched_object(value):
        for name, inner in vars(value).items():
            yield from _parts(inner, (*path, name), depth - 1)


def _as_array(items: list[Any]) -> Any:
    if items and isinstance(items[0], (*NUMBERS, np.ndarray, list)):
        try:
            return np.array(items, float).ravel()
        except (TypeError, ValueError, RuntimeError, OverflowError):
            pass
    return None


def _differences(old: Any, new: Any) -> Any:
    """Their places. NaN is the same as NaN."""
    places = np.flatnonzero(old != new)
    return places[~(np.isnan(old[places]) & np.isnan(new[places]))] if len(places) else places


def _require_fixed_default(container: Any) -> None:
    """An entry that starts at random may be read and updated before it is ever seen."""
    if isinstance(container, defaultdict) and container.default_factory:
        try:
            drawn = [list(_parts(container.default_factory(), (), DEEPEST)) for _ in range(2)]
        except TypeError:  # a subclass that passes the key
            return
        if not all(np.array_equal(x, y) for (_, x), (_, y) in zip(*drawn, strict=False)):
            raise Unreadable


def _is_tensor(value: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, getattr(torch, "Tensor", ()))


def _is_watched_object(value: Any) -> bool:
    kind = type(value)
    if not kind.__dictoffset__ or isinstance(value, type | ModuleType | FunctionType):
        return False
    ours = kind.__module__.startswith(str(__package__)) and kind.__name__ != "ValueFunction"
    return not ours and not kind.__module__.startswith(UNWATCHED)
