"""Agents at play, side by side, as one SVG that moves by itself. No caller's text is in it."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tilewalk_charts.vega import COLOURS, GREY, INK, LOOK, PALE, PAPER, WASH
from tilewalk_core.agents.learned import LearnedAgent, learned_agent
from tilewalk_core.agents.playing import one_episode
from tilewalk_core.base.errors import InvalidSpec
from tilewalk_core.base.spaces import Box, Finite, State
from tilewalk_core.environments import cart_pole, mountain_car
from tilewalk_core.environments.acrobot import Acrobot
from tilewalk_core.environments.base import Environment
from tilewalk_core.environments.grids import GridEnvironment
from tilewalk_core.environments.pendulum import Pendulum
from tilewalk_core.environments.random_walk import RandomWalk
from tilewalk_core.environments.short_corridor import ShortCorridor
from tilewalk_core.experiments.config import Config
from tilewalk_core.results.dataset import Dataset
from tilewalk_core.results.labels import counted, signed

WIDTH, HEIGHT, MARGIN, CAPTION = 260, 170, 16, 44
MOST_CELLS, PAUSE_SECONDS = 2500, 1.5
BODY, LIMB = COLOURS[:2]
CELLS = {"#": GREY, "C": COLOURS[1], "P": COLOURS[1], "H": COLOURS[1], "G": COLOURS[2]}


class Pace(NamedTuple):
    most_steps: int
    per_second: int


def times_to_show(config: Config) -> list[int | None]:
    """Before learning, at the first snapshot if there is one, and at the end."""
    return [0, *[time for time in config.snapshots if 0 < time < config.length][:1], None]


def animate(dataset: Dataset, number: int, run: int, greedy: bool, seed: int) -> bytes:
    config, _, runs = dataset.one_run("weights", number, run)
    steps = dataset.load("outcomes")[number]["steps"].mean()

    def agent_at(time: int | None) -> LearnedAgent:
        weights = {name: runs[name] for name in config.roles()}
        if time:
            weights = {x: runs[f"{x}_snapshots"][:, config.snapshots.index(time)] for x in weights}
        return learned_agent(config, weights, run, time, float(steps))

    return animation({time: agent_at(time) for time in times_to_show(config)}, greedy, seed)


def animation(agents: dict[int | None, LearnedAgent], greedy: bool = True, seed: int = 0) -> bytes:
    """One episode of each agent, by the time at which it was taken. All start together."""
    config = next(iter(agents.values())).config
    finite = isinstance(config.environment.state_space(), Finite)
    pace = Pace(120, 8) if finite else Pace(500, 50)
    _Stage(config.environment, [], 1).drawn()  # refuses what it cannot draw, before any playing
    played = [one_episode(each, pace.most_steps, greedy, seed) for each in agents.values()]
    frames = max(len(each.states) for each in played) + int(PAUSE_SECONDS * pace.per_second)
    panels = []
    for number, (time, episode) in enumerate(zip(agents, played, strict=True)):
        states = episode.states + episode.states[-1:] * (frames - len(episode.states))
        length = counted(config.length if time is None else time, config.unit)
        steps = counted(len(episode.states) - 1, "steps") + ", cut off" * (not episode.terminated)
        title = "Before learning" if time == 0 else f"After {length}"
        panels.append(
            f'<g transform="translate({MARGIN + number * (WIDTH + 2 * MARGIN)} {CAPTION})">'
            f'<text y="-26" font-weight="bold">{title}</text>'
            f'<text y="-10">Return {signed(episode.total_reward)} in {steps}</text>'
            f"{_Stage(config.environment, states, frames / pace.per_second).drawn()}</g>"
        )
    width, height = len(panels) * (WIDTH + 2 * MARGIN), CAPTION + HEIGHT + MARGIN
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" width="{width}" '
        f'role="img" font-family="{LOOK["font"]}" font-size="13" fill="{INK}">'
        f'<title>The agent at play</title><rect width="100%" height="100%" fill="{PAPER}"/>'
        f"{''.join(panels)}</svg>"
    ).encode()


class _Stage(NamedTuple):
    environment: Environment
    states: Sequence[State]
    seconds: float

    def drawn(self) -> str:
        environment, space = self.environment, self.environment.state_space()
        match environment:
            case mountain_car.MountainCar():
                return self._car()
            case cart_pole.CartPole():
                return self._cart()
            case Pendulum():
                return self._at_centre(self._link((s[0] for s in self.states), 70))
            case Acrobot():
                lower = self._link((-s[1] for s in self.states), 40)
                return self._at_centre(self._link((math.pi - s[0] for s in self.states), 40, lower))
            case GridEnvironment():
                if (cells := environment.finite_space().size) > MOST_CELLS:
                    reason = f"has {cells:,} cells; an animation can show {MOST_CELLS:,}"
                    raise InvalidSpec("environment", reason)
                return self._grid(environment.grid().rows)
            case RandomWalk() | ShortCorridor():
                last = max(1, environment.finite_space().size - 1)
                track = f'<path d="M0 {HEIGHT / 2}H{WIDTH}" stroke="{GREY}"/>'
                return track + self._dot((WIDTH * s / last, HEIGHT / 2) for s in self.states)
        if isinstance(space, Box) and space.dimensions == 2:
            return self._point(space)
        shown = "the car, the pole, the pendulum, the acrobot, a grid, a walk or a point in a plane"
        raise InvalidSpec("environment", f"{environment.kind} has no animation; {shown} has one")

    def _car(self) -> str:
        def place(x: float) -> tuple[float, float]:
            along = (x - mountain_car.WALL) / (mountain_car.GOAL - mountain_car.WALL)
            return WIDTH * along, HEIGHT * (0.57 - 0.4 * math.sin(3 * x))

        hill = [place(mountain_car.WALL + 1.7 * k / 60) for k in range(61)]
        line = " ".join(f"{x:.1f},{y:.1f}" for x, y in hill)
        car = f'<rect x="-11" y="-13" width="22" height="11" rx="4" fill="{BODY}"/>'
        slopes = (-math.atan(1.2 * HEIGHT * 1.7 / WIDTH * math.cos(3 * s[0])) for s in self.states)
        return (
            f'<polyline points="{line}" fill="none" stroke="{GREY}" stroke-width="2"/>'
            f'<path d="M{WIDTH} {hill[-1][1]:.1f}v-24l12 5-12 5" fill="{LIMB}" stroke="{LIMB}"/>'
            + self._moving((place(s[0]) for s in self.states), self._turning(slopes, car))
        )

    def _cart(self) -> str:
        ground, scale = 0.8 * HEIGHT, WIDTH / (2 * cart_pole.TRACK_END)
        cart = f'<rect x="-16" y="-7" width="32" height="14" rx="3" fill="{BODY}"/>'
        pole = self._link((s[2] for s in self.states), 90)
        places = ((WIDTH / 2 + scale * s[0], ground) for s in self.states)
        return f'<path d="M0 {ground}H{WIDTH}" stroke="{GREY}"/>' + self._moving(
            places, cart + pole
        )

    def _grid(self, rows: Sequence[str]) -> str:
        side = min(WIDTH / len(rows[0]), HEIGHT / len(rows))
        cells = (
            f'<rect x="{side * x:.1f}" y="{side * y:.1f}" width="{side:.1f}" height="{side:.1f}" '
            f'fill="{CELLS.get(cell, WASH)}" stroke="{PAPER}"/>'
            for y, row in enumerate(rows)
            for x, cell in enumerate(row)
        )
        places = (divmod(int(s), len(rows[0])) for s in self.states)
        centres = ((side * (x + 0.5), side * (y + 0.5)) for y, x in places)
        return "".join(cells) + self._dot(centres, 0.33 * side)

    def _point(self, box: Box) -> str:
        def share(s: State, d: int) -> float:
            return float((s[d] - box.low[d]) / (box.high[d] - box.low[d]))

        frame = f'<rect width="{WIDTH}" height="{HEIGHT}" fill="none" stroke="{PALE}"/>'
        return frame + self._dot(
            (WIDTH * share(s, 0), HEIGHT * (1 - share(s, 1))) for s in self.states
        )

    def _dot(self, places: Iterable[tuple[float, float]], radius: float = 6) -> str:
        return self._moving(places, f'<circle r="{radius:.1f}" fill="{BODY}"/>')

    def _at_centre(self, shape: str) -> str:
        return f'<g transform="translate({WIDTH / 2} {HEIGHT / 2})">{shape}</g>'

    def _link(self, angles: Iterable[float], length: int, at_tip: str = "") -> str:
        """A rod that turns clockwise from upright."""
        rod = f'<path d="M0 0V-{length}" stroke="{LIMB}" stroke-width="6" stroke-linecap="round"/>'
        tip = f'<g transform="translate(0 -{length})">{at_tip}</g>'
        return self._turning(angles, f'{rod}<circle r="3"/>{tip}')

    def _moving(self, places: Iterable[tuple[float, float]], shape: str) -> str:
        return self._changing("translate", [f"{x:.1f} {y:.1f}" for x, y in places], shape)

    def _turning(self, angles: Iterable[float], shape: str) -> str:
        return self._changing("rotate", [f"{math.degrees(x):.1f}" for x in angles], shape)

    def _changing(self, how: str, values: list[str], shape: str) -> str:
        """A viewer that shows no motion shows the first frame."""
        return (
            f'<g transform="{how}({"".join(values[:1])})"><animateTransform type="{how}" '
            f'attributeName="transform" values="{";".join(values)}" dur="{self.seconds:.2f}s" '
            f'calcMode="discrete" repeatCount="indefinite"/>{shape}</g>'
        )
