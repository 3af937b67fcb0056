"""A model drawn as a graph: its states, and an arrow for each possible step.

The states go from left to right if no path can return to one that it left, and else round a circle.
Points are complex numbers, in inches, so that multiplying by 1j turns a direction left.
"""

import cmath
import math
from contextlib import suppress
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Circle, FancyArrowPatch
from matplotlib.path import Path as Curve

from grader.core.errors import InputError
from grader.pictures.figures import MAX_GRAPH_STATES, caption, colours, drawing
from grader.topics.model import Model

_MAX_NUMBERED_ARROWS = 30
_EMISSIONS_SHOWN = 6
_LOOP = 0.45  # how far a loop reaches from its state
_INK = "#333333"


@dataclass(frozen=True)
class _Node:
    number: int
    centre: complex
    radius: float
    outwards: complex  # where its loop goes
    in_row: bool

    def rim(self, towards: complex) -> complex:
        return self.centre + self.radius * _unit(towards - self.centre)


def draw_graph(model: Model, stationary: dict[str, float], path: Path) -> None:
    """Write the graph, with each state's emissions and any stationary probability."""
    states = model.build().states
    if len(states) > MAX_GRAPH_STATES:
        raise InputError(
            f"{model.name} has {len(states):,} states, and a graph can show {MAX_GRAPH_STATES}. "
            "Leave out --graph to see its tables."
        )
    silent_start = [name for name in model.transitions if name == model.start]
    arrows = model.steps
    nodes = _layout(silent_start + states + ([model.end] if model.end else []), arrows)
    numbered = len(arrows) <= _MAX_NUMBERED_ARROWS
    of_label = colours(list(dict.fromkeys(model.labels.get(state, "") for state in states)))
    colour = {state: of_label[model.labels.get(state, "")] for state in states}

    # The axes only set the scale. The drawing spills over them, and the file is cropped to it.
    with drawing(path, 0.5, 0.5) as figure:
        axes = figure.add_axes((0, 0, 1, 1), xlim=(-0.25, 0.25), ylim=(-0.25, 0.25))
        axes.set_axis_off()
        for name, node in nodes.items():
            share = f"\nπ {stationary[name]:.3f}" if name in stationary else ""
            _state(axes, node, caption(name, 16) + share, colour.get(name))
            if name in states and model.emissions:
                loops = bool(model.transitions[name].get(name))
                _emissions(axes, node, model.emissions[name], loops)
        for origin, target, probability in arrows:
            returns = bool(model.transitions.get(target, {}).get(origin))
            apart = abs(nodes[origin].number - nodes[target].number)
            skips = apart > 1 and (nodes[origin].in_row or apart < len(nodes) - 1)
            curve = _curve(nodes[origin], nodes[target], returns, skips)
            _arrow(axes, curve, probability, numbered)
        for patch in axes.patches:
            patch.set_clip_on(False)


def _layout(names: list[str], arrows: list[tuple[str, str, float]]) -> dict[str, _Node]:
    """The nodes, from the left, with room for a numbered arrow between neighbours."""
    radius = max(0.4, 0.1 + 0.045 * max(len(caption(name, 16)) for name in names))
    before = {name: [a for a, b, _ in arrows if b == name != a] for name in names}
    with suppress(CycleError):
        return {
            name: _Node(number, number * (2 * radius + 0.8), radius, 1j, in_row=True)
            for number, name in enumerate(TopologicalSorter(before).static_order())
        }
    gap = 2 * radius + (1.4 if len(names) <= 5 else 0.8)
    ring = gap / (2 * math.sin(math.pi / len(names)))
    ways = (cmath.rect(1, math.pi * (1 - 2 * number / len(names))) for number in range(len(names)))
    return {
        name: _Node(number, ring * way, radius, way, in_row=False)
        for number, (name, way) in enumerate(zip(names, ways, strict=True))
    }


def _curve(origin: _Node, target: _Node, returns: bool, skips: bool) -> list[complex]:
    """The four points of a Bézier curve.

    It bends to its left if another arrow returns, and inwards, or over a row, if it skips states.
    """
    if origin is target:
        left, right = (origin.outwards * cmath.rect(1, turn) for turn in (0.45, -0.45))
        near, far = origin.radius, origin.radius + 1.6 * _LOOP
        offsets = [left * near, left * far, right * far, right * near]
        return [origin.centre + offset for offset in offsets]
    line = target.centre - origin.centre
    middle = (origin.centre + target.centre) / 2
    bend = 0.3j * _unit(line) * returns - 0.35 * middle * skips
    if skips and origin.in_row:
        bend = 1j * (0.7 * abs(line) - 0.55)  # a longer arrow leaves more steeply
        line *= 1.5  # both handles over the middle: it clears the loops at its ends and between
    first, second = origin.centre + line / 3 + bend, target.centre - line / 3 + bend
    return [origin.rim(first), first, second, target.rim(second)]


def _state(axes: Axes, node: _Node, text: str, colour: str | None) -> None:
    """Draw a state, dashed if it has no colour, which means that it is silent."""
    fill = to_rgba(colour, 0.2) if colour else "white"
    line = "solid" if colour else "dashed"
    axes.add_patch(Circle(_xy(node.centre), node.radius, fc=fill, ec=colour or _INK, ls=line))
    axes.text(*_xy(node.centre), text, ha="center", va="center")


def _emissions(axes: Axes, node: _Node, row: dict[str, float], loops: bool) -> None:
    """Draw a box of the likeliest symbols, beyond the state and its loop, or under a row."""
    symbols = [symbol for symbol in row if row[symbol]]
    if len(symbols) > _EMISSIONS_SHOWN:
        symbols.sort(key=lambda symbol: -row[symbol])
    lines = [f"{caption(symbol, 16)}: {row[symbol]:.3g}" for symbol in symbols]
    if len(lines) > _EMISSIONS_SHOWN:
        lines[_EMISSIONS_SHOWN:] = [f"+ {len(lines) - _EMISSIONS_SHOWN} more"]
    side, loops = (-1j, False) if node.in_row else (node.outwards, loops)
    x, y = _xy(side)
    axes.text(
        *_xy(node.centre + side * (node.radius + 0.15 + loops * (_LOOP + 0.25))),
        "\n".join(lines),
        ha="left" if x > 0.3 else "right" if x < -0.3 else "center",
        va="bottom" if y > 0.3 else "top" if y < -0.3 else "center",
        multialignment="left",
        fontsize=9,
        bbox={"boxstyle": "round", "fc": "#f5f5f5", "ec": "#bbbbbb"},
    )


def _arrow(axes: Axes, curve: list[complex], probability: float, numbered: bool) -> None:
    outline = Curve([_xy(point) for point in curve], [Curve.MOVETO, *[Curve.CURVE4] * 3])
    axes.add_patch(
        FancyArrowPatch(
            path=outline,
            arrowstyle="-|>",
            mutation_scale=13,
            linewidth=0.5 + 2 * probability,
            color=_INK,
            alpha=1 if numbered else min(1, 0.15 + 4 * probability),
        )
    )
    if numbered:
        a, b, c, d = curve
        # Arrows across the circle meet at their middles, so their numbers go nearer the tail.
        t = 0.3 if abs(a + d) < abs(a - d) / 2 and abs(a - d) > 1.7 else 0.5
        place = (1 - t) ** 3 * a + 3 * (1 - t) * t * ((1 - t) * b + t * c) + t**3 * d
        backing = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": "none"}
        axes.text(*_xy(place), f"{probability:.4g}", ha="center", va="center", bbox=backing)


def _unit(direction: complex) -> complex:
    return direction / abs(direction)


def _xy(point: complex) -> tuple[float, float]:
    return point.real, point.imag
