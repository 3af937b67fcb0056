"""The Viterbi table drawn as a trellis, with each cell's pointer and the best path."""

import math
from pathlib import Path

from matplotlib.colors import to_rgba
from matplotlib.patches import Circle, FancyArrowPatch

from grader.pictures.figures import caption, drawing
from reference import HMM

_ACROSS, _DOWN, _RADIUS = 1.05, 1.1, 0.31  # in inches
_BEST, _OTHER = "#1f5fa8", "#777777"


def pointers(hmm: HMM, sequence: str) -> dict[tuple[int, str], str]:
    """For each position after the first, from 0, and each state: the best state before it."""
    table = hmm.viterbi_table(sequence)

    def best(position: int, state: str) -> str:
        steps = {k: p for k in hmm.states if (p := hmm.transitions[k].get(state, 0))}
        return max(steps, key=lambda k: table[k][position - 1] + math.log(steps[k]))

    return {(i, state): best(i, state) for i in range(1, len(sequence)) for state in hmm.states}


def draw_trellis(hmm: HMM, sequence: str, path: Path) -> None:
    """Write the trellis of a short sequence, under a model in which every state can be entered."""
    table, best = hmm.viterbi_table(sequence), hmm.viterbi(sequence)
    height = {state: -_DOWN * row for row, state in enumerate(hmm.states)}
    # The axes only set the scale. The drawing spills over them, and the file is cropped to it.
    with drawing(path, 0.5, 0.5) as figure:
        axes = figure.add_axes((0, 0, 1, 1), xlim=(-0.25, 0.25), ylim=(-0.25, 0.25))
        axes.set_axis_off()
        for state, y in height.items():
            axes.text(-0.5, y, caption(state, 16), ha="right", va="center", weight="bold")
        for i, symbol in enumerate(sequence):
            axes.text(i * _ACROSS, 0.45, f"i = {i + 1}\n{symbol}", ha="center", va="bottom")
            for state, y in height.items():
                on_path = best[i] == state
                ink, weight = (_BEST, "bold") if on_path else (_OTHER, "normal")
                fill = to_rgba(ink, 0.15 * on_path)
                centre = i * _ACROSS, y
                axes.add_patch(
                    Circle(centre, _RADIUS, fc=fill, ec=ink, lw=1 + on_path, clip_on=False)
                )
                value = f"{table[state][i]:.3f}"
                axes.text(*centre, value, ha="center", va="center", weight=weight, size=9)
        for (i, state), before in pointers(hmm, sequence).items():
            on_path = best[i] == state
            arrow = FancyArrowPatch(
                (i * _ACROSS, height[state]),
                ((i - 1) * _ACROSS, height[before]),
                arrowstyle="-|>",
                mutation_scale=13,
                shrinkA=72 * _RADIUS,
                shrinkB=72 * _RADIUS,
                color=_BEST if on_path else _OTHER,
                linewidth=2.5 if on_path else 1,
                clip_on=False,
            )
            axes.add_patch(arrow)
