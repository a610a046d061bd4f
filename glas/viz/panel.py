"""One view of a run in matplotlib. Views are parallel projections, so sizes in them are true."""

import itertools
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection, PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.ticker import MaxNLocator

from glas.viz.scene import ROUNDING, THEME, Scene
from glas.viz.solids import body_rings, obstacle_rings, silhouette

AZIMUTH, ELEVATION = np.radians([28, 26])
_RIGHT = np.array([np.cos(AZIMUTH), np.sin(AZIMUTH), 0])
_AWAY = np.array([-np.sin(AZIMUTH), np.cos(AZIMUTH), 0])
VIEWS = {  # the picture's right and up (2, D), in world axes
    "plan": np.eye(2),
    "top": np.eye(3)[[0, 1]],
    "side": np.eye(3)[[0, 2]],
    "front": np.eye(3)[[1, 2]],
    "corner": np.array([_RIGHT, np.sin(ELEVATION) * _AWAY + [0, 0, np.cos(ELEVATION)]]),
}
SIDES = 64  # of a circle
MAX_NAMED = 16  # robots; more names would hide the picture
FADES = 4  # a fading trail is so many faint ones, each shorter than the last
UNDERLAY: dict[str, Any] = {"color": THEME["text"], "linewidth": 0.6, "linestyle": (0, (3, 2))}


class Panel:
    """A run's world on some axes, on which any part of the run can be shown.

    Args:
        view: One of `VIEWS`. The top of a planar run is its plan.
        fading: Whether trails fade with age, as in a film.

    Attributes:
        moving: The artists that `show` changes, in the order to draw them.
    """

    def __init__(self, scene: Scene, axes: Axes, view: str, fading: bool) -> None:
        scenario = scene.scenario
        view = "plan" if scenario.dimensions == 2 else view
        self._scene, self._axes, self._view = scene, axes, view
        self._colors = to_rgba_array(scene.colors)
        self._ghosts: tuple[Scene, EllipseCollection] | None = None
        # Strokes thin as robots shrink, or a large swarm would be all ink.
        share = scenario.settings.radius / (scenario.high - scenario.low).max()
        self._stroke = float(np.clip(80 * share, 0.3, 1.4))  # [points]
        self._stroke *= 0.7 if view in ("top", "side", "front") else 1
        if view == "corner":
            self._draw_room()
        else:
            self._draw_frame()
        self._draw_obstacles()
        self._draw_goals()

        opacity, count = (0.32, FADES) if fading else (0.8, 1)
        style = {"colors": self._colors, "alpha": opacity, "linewidths": 1.1 * self._stroke}
        self._trails = [self._lines([], **style) for _ in range(count)]
        self._body_shapes = [silhouette(self._flat(rings)) for rings in body_rings(scenario, SIDES)]
        self._bodies = PolyCollection([], color=THEME["body"], linewidths=0)
        self._bodies.set_alpha(0.85 if view in ("plan", "top") else 0.35)
        axes.add_collection(self._bodies)
        self._downwash = self._disks(scenario.settings.downwash, alpha=0.3, linewidths=0)
        self._robots = self._disks(zorder=3)
        (self._crosses,) = axes.plot([], [], "x", c=THEME["text"], ms=5 * self._stroke, zorder=4)
        named = scenario.robot_count <= MAX_NAMED and view in ("plan", "corner")
        self._names = [
            axes.text(0, 0, name, size=7, ha="center", va="bottom", zorder=4)
            for name in (scene.names if named else [])
        ]
        self.moving: list[Artist] = [*self._trails, self._bodies, self._downwash, self._robots]
        self.moving += [self._crosses, *self._names]

    def show(self, time: float, paths: np.ndarray) -> None:
        """Draw trails along paths (T, N, D) [m], and the robots at their ends at a time [s]."""
        scene, points = self._scene, self._flat(paths)
        for layer, trails in enumerate(self._trails):
            trails.set_segments(list(points[len(points) * layer // FADES :].swapaxes(0, 1)))
        places = self._flat(scene.bodies_at(np.array([time]))[0])
        self._bodies.set_verts([a + b for a, b in zip(self._body_shapes, places, strict=True)])

        order = np.arange(paths.shape[1])
        if self._view != "plan":
            order = (paths[-1] @ np.cross(*VIEWS[self._view])).argsort()  # the farthest first
        for disks in (self._downwash, self._robots):
            disks.set(offsets=points[-1, order], facecolor=self._colors[order])
        has_ended = time >= scene.run.time[-1] - ROUNDING
        good = (scene.score.succeeded if has_ended else ~scene.score.collided)[order]
        self._robots.set_edgecolor(np.where(good, "white", THEME["alarm"]).tolist())
        self._robots.set_linewidth((np.where(good, 0.5, 1.3) * self._stroke).tolist())
        self._crosses.set_data(*points[-1, scene.fails_at <= time].T)
        lift = 1.15 * self._half_height(scene.scenario.settings.downwash)
        for name, (x, y) in zip(self._names, points[-1], strict=False):
            name.set_position((x, y + lift))
        if self._ghosts:
            other, disks = self._ghosts
            disks.set_offsets(self._flat(other.robots_at(np.array([time]))[0]))

    def lay_over(self, other: Scene, paths: np.ndarray) -> None:
        """Draw another run's paths (T, N, D) [m] dashed, and its robots as dashed outlines."""
        self._lines(self._flat(paths).swapaxes(0, 1), alpha=0.7, zorder=2.2, **UNDERLAY)
        dashed = {"linewidths": UNDERLAY["linewidth"], "linestyles": [UNDERLAY["linestyle"]]}
        disks = self._disks(facecolors="none", edgecolors=UNDERLAY["color"], zorder=3.5, **dashed)
        self._ghosts = other, disks
        self.moving.append(disks)

    def mark_starts(self, places: np.ndarray) -> None:
        x, y = self._flat(places).T
        self._axes.scatter(x, y, s=(3.2 * self._stroke) ** 2, c=self._colors, linewidths=0)

    def _flat(self, points: Any) -> np.ndarray:
        """Return world points (..., D) [m] in the picture (..., 2) [m]."""
        return np.asarray(points) @ VIEWS[self._view].T

    def _half_height(self, downwash: float) -> float:
        """Return half the height [m] in the picture of a robot stretched upright by a factor."""
        upward, settings = VIEWS[self._view][1], self._scene.scenario.settings
        return settings.radius * float(np.linalg.norm(upward * (1, 1, downwash)[: len(upward)]))

    def _lines(self, lines: Any, **style: Any) -> LineCollection:
        collection = LineCollection(lines, capstyle="round", joinstyle="round", **style)
        self._axes.add_collection(collection)
        return collection

    def _disks(self, downwash: float = 1, **style: Any) -> EllipseCollection:
        """Add an ellipse at each goal. It is the outline of a robot's downwash ellipsoid."""
        scenario = self._scene.scenario
        size = 2 * scenario.settings.radius, 2 * self._half_height(downwash)
        style |= {"offsets": self._flat(scenario.goals), "offset_transform": self._axes.transData}
        collection = EllipseCollection(*size, 0, units="xy", **{"zorder": 2.5} | style)
        self._axes.add_collection(collection)
        return collection

    def _draw_frame(self) -> None:
        scenario = self._scene.scenario
        across, upward = self._flat([scenario.low, scenario.high]).T
        self._axes.set(xlim=across, ylim=upward, aspect="equal", facecolor=THEME["floor"])
        xlabel, ylabel = (f"{'xyz'[axis.argmax()]} [m]" for axis in VIEWS[self._view])
        self._axes.set(xlabel=xlabel, ylabel=ylabel)

    def _draw_room(self) -> None:
        """Draw the floor and the two far walls, ruled in metres."""
        axes, low, high = self._axes, self._scene.scenario.low, self._scene.scenario.high
        corners = np.array(list(itertools.product(*zip(low, high, strict=True))))
        outline = silhouette(self._flat(corners))
        axes.fill(*outline.T, facecolor=THEME["floor"], edgecolor=THEME["grid"], zorder=0)
        far = np.array([low[0], high[1], low[2]])  # the corner where the three meet
        near = low + high - far
        rules, pad = [], 0.045 * (high - low).max()
        # Each axis is numbered along one edge: a point of it, and the way out from there.
        right = np.r_[high[0], low[1:]]
        edges = [(low, (0, -1.3, 0)), (right, (1, 0, 0)), (low, (-0.6, -0.3, 0))]
        for axis, (edge, outward) in enumerate(edges):
            along, others = np.arange(3) == axis, np.delete(np.eye(3, dtype=bool), axis, axis=0)
            bins = max(round(7 * (high - low)[axis] / (high - low).max()), 2)
            ticks = np.array(MaxNLocator(bins, steps=[1, 2, 5]).tick_values(low[axis], high[axis]))
            ticks = ticks[(low[axis] <= ticks) & (ticks <= high[axis])]
            for tick in (low[axis], *ticks, high[axis]):
                root = np.where(along, tick, far)
                rules += [(root, np.where(other, near, root)) for other in others]
            labels = [(f"{tick:g}", tick, 0.7) for tick in ticks[int(axis == 2) :]]
            aside = (high[2] + pad, 0.7) if axis == 2 else ((low[axis] + high[axis]) / 2, 2.1)
            labels.append((f"{'xyz'[axis]} [m]", *aside))
            for text, value, distance in labels:
                place = np.where(along, value, edge) + distance * pad * np.array(outward)
                x, y = self._flat(place)
                axes.text(x, y, text, size=8, color=THEME["faint"], ha="center", va="center")
        self._lines(self._flat(rules), colors=THEME["grid"], linewidths=0.6, zorder=0.5)
        across, upward = np.array([outline.min(axis=0) - pad, outline.max(axis=0)]).T
        axes.set(xlim=across, ylim=upward, aspect="equal")
        axes.set_axis_off()

    def _draw_obstacles(self) -> None:
        """Draw them solid in the plane, and in 3-D as glass that robots show through."""
        solids = [self._flat(rings) for rings in obstacle_rings(self._scene.scenario, SIDES)]
        planar = self._view == "plan"
        outlines = [rings[0] if planar else silhouette(rings) for rings in solids]
        # An edge in the fill's own color hides the seams between boxes that abut.
        fill = THEME["obstacle"], 1.0 if planar else 0.4
        self._axes.add_collection(PolyCollection(outlines, color=fill, linewidths=0.4))
        if self._view == "corner":
            edges = [ring for rings in solids for ring in rings if len(rings) == 2]
            edges += [rings[len(rings) // 2] for rings in solids if len(rings) > 2]  # equators
            edges = [np.concatenate([ring, ring[:1]]) for ring in edges + outlines]
            edges += [rings[:, k] for rings in solids if rings.shape[1] == 4 for k in range(4)]
            self._lines(edges, colors=THEME["faint"], linewidths=0.4, alpha=0.5, zorder=1)

    def _draw_goals(self) -> None:
        scene, stroke = self._scene, self._stroke
        self._disks(facecolors="none", edgecolors=self._colors, linewidths=0.7 * stroke, zorder=1.5)
        (x, y), rims = self._flat(scene.stops).T, self._colors[scene.stop_owners]
        self._axes.scatter(x, y, s=16 * stroke**2, c="white", marker="D", ec=rims, lw=stroke)
        routes = self._flat(scene.bodies_at(scene.time[scene.samples(1000)])).swapaxes(0, 1)
        self._lines(routes, colors=THEME["body"], linewidths=0.8, linestyles=[(0, (3, 3))])
