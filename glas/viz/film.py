"""Runs in motion, as GIF or MP4."""

import itertools
import math
from contextlib import closing
from pathlib import Path

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image, ImageColor

from glas.viz.composition import Composition
from glas.viz.figure import RunFigure
from glas.viz.scene import THEME

TRAIL = 14.0  # radii that a robot at top speed covers before its trail has faded
TRAIL_POINTS = 16
HOLD = 1  # s for which the last frame stays


def write_gif(composition: Composition, path: Path) -> None:
    film = _Film(composition, dpi=100, rate=20, longest=10)
    palette = _palette(composition, film)
    first, *rest = (
        Image.fromarray(film.frame(time))
        .convert("RGB")
        .quantize(palette=palette, dither=Image.Dither.NONE)
        for time in film.times
    )
    durations = [1000 / film.rate] * len(rest) + [1000 * HOLD]
    first.save(path, "gif", save_all=True, append_images=rest, duration=durations, loop=0)


def write_mp4(composition: Composition, path: Path) -> None:
    """Write H.264 in the form that browsers and slides play."""
    import imageio_ffmpeg

    film = _Film(composition, dpi=160, rate=30, longest=20)
    options = ["-f", "mp4", "-preset", "veryfast", "-crf", "18", "-movflags", "+faststart"]
    encoder = imageio_ffmpeg.write_frames(
        str(path.absolute()),  # or a colon in the name would pass for a protocol
        film.size,
        pix_fmt_in="rgba",
        fps=film.rate,
        codec="libx264",
        quality=None,
        macro_block_size=2,
        output_params=options,
    )
    with closing(encoder):
        encoder.send(None)
        for time in film.times:
            encoder.send(frame := film.frame(time))
        for _ in range(HOLD * film.rate):
            encoder.send(frame)


class _Film:
    """A run's frames, at `rate` a second: in real time, or sped up to last at most `longest` [s].

    Attributes:
        times: Of the frames, in the run [s].
        size: Their width and height in pixels.
    """

    def __init__(self, composition: Composition, dpi: int, rate: int, longest: float) -> None:
        self._drawing, self.rate = RunFigure(composition, dpi, film=True), rate
        begin, end = composition.begin, _last_moment(composition)
        self._speed = math.ceil((end - begin) / longest)
        self.times = np.linspace(begin, end, math.ceil((end - begin) / self._speed * rate) + 1)

        # Only what moves is painted again.
        drawing, self._canvas = self._drawing, FigureCanvasAgg(self._drawing.figure)
        self._moving = [
            artist for panel in itertools.chain(*drawing.panels.values()) for artist in panel.moving
        ]
        self._moving += [*drawing.cursors, drawing.clock]
        for artist in self._moving:
            artist.set(animated=True, in_layout=False)
        self._canvas.draw()
        self._background = self._canvas.copy_from_bbox(drawing.figure.bbox)
        self.size = self._canvas.get_width_height()

    def frame(self, time: float) -> np.ndarray:
        """Return the picture (height, width, RGBA) of a time [s] in the run."""
        drawing = self._drawing
        for scene, panels in drawing.panels.items():
            settings = scene.scenario.settings
            ages = np.linspace(TRAIL * settings.radius / settings.max_speed, 0, TRAIL_POINTS)
            trails = scene.robots_at(time - ages)
            for panel in panels:
                panel.show(time, trails)
        for cursor in drawing.cursors:
            cursor.set_data([time, time], [0, 1])
        pace = f" at {self._speed}\N{MULTIPLICATION SIGN} speed" if self._speed > 1 else ""
        drawing.clock.set_text(f"{time:.1f} s{pace}")
        self._canvas.restore_region(self._background)
        for artist in self._moving:
            drawing.figure.draw_artist(artist)
        return np.array(self._canvas.buffer_rgba())


def _last_moment(composition: Composition) -> float:
    """Return the time [s] of the last frame. A film of whole runs leaves out their final rest."""
    scenes = [*composition.scenes, *filter(None, [composition.underlay])]
    rested = max(float(scene.score.arrival.max()) for scene in scenes) + 1
    is_whole = composition.end == max(scene.run.time[-1] for scene in scenes)
    return rested if is_whole and composition.begin < rested < composition.end else composition.end


def _palette(composition: Composition, film: _Film) -> Image.Image:
    """Return one palette for all frames, so that none flickers: the theme's colors, then blends."""
    hues = dict.fromkeys(color for scene in composition.scenes for color in scene.palette)
    fixed = [ImageColor.getrgb(color) for color in ("white", *THEME.values(), *hues)]
    frames = np.concatenate([film.frame(time) for time in np.quantile(film.times, (0.2, 0.5, 1))])
    sample = Image.fromarray(frames[..., :3])
    palette = sample.quantize(255 - len(fixed), Image.Quantize.MAXCOVERAGE)
    palette.putpalette([*itertools.chain(*fixed), *(palette.getpalette() or [])])
    return palette
