"""Pictures of runs: the paths as PNG or SVG, or the motion as a GIF."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import EllipseCollection, LineCollection, PatchCollection
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Patch, Rectangle
from PIL import Image

from glas.evaluation.metrics import score
from glas.files import check_writable, replacing
from glas.sim.run import Run
from glas.world.obstacles import Obstacle

SUFFIXES = (".png", ".svg", ".gif")
MAX_POINTS = 200_000  # of all paths together
MAX_FRAMES = 150
FRAME_TIME = 0.06  # s on screen
TRAIL = 12  # frames
TOP, SIDE = [0, 1], [0, 2]  # the world axes that a view shows
GREY, RED = "#aab1ba", "#d62728"


def plot(run: Run, path: str | Path) -> None:
    """Draw a run to a `.png`, `.svg` or `.gif` file: from above, and in 3-D from the side too."""
    path = Path(path)
    check_writable(path, *SUFFIXES)
    kind = path.suffix.lower().lstrip(".")
    picture = _Picture(run)
    with replacing(path) as draft:
        if kind == "gif":
            first, *rest = picture.frames()
            durations = [1000 * FRAME_TIME] * len(rest) + [1000]
            first.save(
                draft,
                kind,
                save_all=True,
                append_images=rest,
                duration=durations,
                loop=0,
                optimize=False,
            )
        else:
            stride = math.ceil(run.position[..., 0].size / MAX_POINTS)
            picture.show(np.r_[: len(run.time) : stride, -1])
            picture.figure.savefig(draft, format=kind, dpi=150)


class _Picture:
    """A figure of a run's world, on which any stretch of the run can be shown."""

    def __init__(self, run: Run) -> None:
        self.run, self.score = run, score(run)
        scenario = run.scenario
        views = [TOP] if scenario.dimensions == 2 else [TOP, SIDE]
        extent = scenario.high - scenario.low
        heights = [float(np.clip(extent[view[1]] / extent[0], 0.15, 1.3)) for view in views]
        self.figure = Figure(figsize=(6, 5.3 * sum(heights) + 0.8), layout="constrained")
        self.canvas = FigureCanvasAgg(self.figure)
        headline = str(self.score).partition("\n")[0]
        self.figure.suptitle(headline, fontsize=9, parse_math=False)
        self.colors = colormaps["turbo"](np.linspace(0.05, 0.95, scenario.robot_count))
        grid = self.figure.subplots(len(views), squeeze=False, height_ratios=heights)
        self.panels = [
            self._panel(axes, view) for axes, view in zip(grid[:, 0], views, strict=True)
        ]

    def _panel(
        self, axes: Axes, view: list[int]
    ) -> tuple[list[int], LineCollection, EllipseCollection]:
        scenario = self.run.scenario
        across, upward = ((scenario.low[axis], scenario.high[axis]) for axis in view)
        axes.set(xlim=across, ylim=upward, aspect="equal")
        axes.set(xlabel="x [m]", ylabel=f"{'xyz'[view[1]]} [m]")
        outlines = [_outline(obstacle, view) for obstacle in scenario.obstacles]
        opacity = 1.0 if scenario.dimensions == 2 else 0.45
        axes.add_collection(PatchCollection(outlines, color=GREY, linewidth=0, alpha=opacity))

        def disks(centers: np.ndarray, **style: Any) -> EllipseCollection:
            size = 2 * scenario.settings.radius
            place: dict[str, Any] = {
                "offsets": centers[:, view],
                "offset_transform": axes.transData,
            }
            collection = EllipseCollection(size, size, 0, units="xy", **place, **style)
            axes.add_collection(collection)
            return collection

        disks(scenario.goals, facecolors="none", edgecolors=self.colors, linewidths=0.8)
        trails = LineCollection([], colors=self.colors, linewidths=1.1, alpha=0.75)
        axes.add_collection(trails)
        rims = ["#30343a" if good else RED for good in self.score.succeeded]
        widths = np.where(self.score.succeeded, 0.4, 1.6)
        robots = disks(
            scenario.starts, facecolors=self.colors, edgecolors=rims, linewidths=widths, zorder=3
        )
        return view, trails, robots

    def show(self, samples: np.ndarray) -> None:
        """Draw trails through the given samples, and the robots at the last of them."""
        for view, trails, robots in self.panels:
            points = self.run.position[samples][..., view]
            trails.set_segments(list(points.swapaxes(0, 1)))
            robots.set_offsets(points[-1])

    def frames(self) -> list[Image.Image]:
        """Return the run as pictures, repainting only what moves."""
        time = self.run.time
        end = int(np.searchsorted(time, self.score.arrival.max() + 1).clip(1, len(time) - 1))
        samples = np.unique(np.linspace(0, end, MAX_FRAMES).round().astype(int))
        moving: list[Artist] = [artist for _, *artists in self.panels for artist in artists]
        moving.append(clock := self.figure.text(0.02, 0.015, "", fontsize=9))
        for artist in moving:
            artist.set_animated(True)
        self.canvas.draw()
        background = self.canvas.copy_from_bbox(self.figure.bbox)

        def paint(first: int, last: int) -> Image.Image:
            self.canvas.restore_region(background)
            self.show(samples[first : last + 1])
            clock.set_text(f"{time[samples[last]]:.1f} s")
            for artist in moving:
                self.figure.draw_artist(artist)
            return Image.fromarray(np.asarray(self.canvas.buffer_rgba())).convert("RGB")

        palette = paint(0, len(samples) - 1).quantize(255, Image.Quantize.FASTOCTREE)
        return [
            paint(max(index - TRAIL, 0), index).quantize(palette=palette, dither=Image.Dither.NONE)
            for index in range(len(samples))
        ]


def _outline(obstacle: Obstacle, view: list[int]) -> Patch:
    """Return an obstacle's silhouette in a view."""
    x, y = (obstacle.center[axis] for axis in view)
    if obstacle.type == "sphere" or (obstacle.type == "cylinder" and view == TOP):
        return Circle((x, y), obstacle.size[0])
    width, height = obstacle.size[:2]
    if view == SIDE:
        turned = abs(math.cos(obstacle.angle)) * width + abs(math.sin(obstacle.angle)) * height
        width, height = 2 * width if obstacle.type == "cylinder" else turned, obstacle.size[-1]
    angle = math.degrees(obstacle.angle) if view == TOP else 0.0
    corner = x - width / 2, y - height / 2
    return Rectangle(corner, width, height, angle=angle, rotation_point="center")
