"""A quantity against time in matplotlib, with its bound."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from glas.viz.composition import Composition
from glas.viz.panel import UNDERLAY
from glas.viz.scene import THEME, Scene
from glas.viz.signals import QUANTITIES, signal


def draw_chart(axes: Axes, name: str, scene: Scene, composition: Composition) -> Line2D:
    """Chart one of `QUANTITIES`. Return a cursor, which has no time yet, for a film to move."""
    quantity = QUANTITIES[name]
    own, other = signal(scene, name), signal(composition.underlay, name)
    count = scene.scenario.robot_count
    if own:
        colors = scene.colors if len(own.lines) == count else [THEME["sensed"]]
        for line, color in zip(own.lines, colors, strict=True):
            axes.plot(own.time, line, color=color, linewidth=0.9)
        if len(own.lines) < count:
            axes.set_title(f"worst of {count} robots", loc="right", size=7, pad=2)
    if other:
        axes.plot(other.time, other.lines.T, alpha=0.45, **UNDERLAY)
    if shown := own or other:
        _mark_bound(axes, shown.bound, quantity.bound_label)
    else:
        axes.text(0.5, 0.5, "not recorded", ha="center", transform=axes.transAxes)
    axes.set(xlim=(composition.begin, composition.end), xlabel="time [s]", ymargin=0.2)
    axes.set_ylabel(quantity.label.replace(" [", "\n["))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", color=THEME["grid"], linewidth=0.5)
    upright: dict[str, Any] = {"transform": axes.get_xaxis_transform()}
    return axes.add_line(Line2D([], [], color=THEME["text"], linewidth=0.8, **upright))


def _mark_bound(axes: Axes, bound: float, label: str) -> None:
    axes.axhline(bound, color=THEME["alarm"], linewidth=0.8)
    axes.annotate(
        f"{label} {bound:.3g}",
        (1, bound),
        (0, 2),
        xycoords=axes.get_yaxis_transform(),
        textcoords="offset points",
        ha="right",
        va="bottom",
        size=7,
        color=THEME["alarm"],
        bbox={"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0.5},
    )
