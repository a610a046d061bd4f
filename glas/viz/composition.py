"""What a picture is to show: which runs, in which views and charts, over which time."""

from collections.abc import Sequence
from dataclasses import dataclass

from glas.errors import InputError, suggest
from glas.sim.run import FLOWN, Run
from glas.viz.scene import Scene, Window, one_line, recorded_span
from glas.viz.signals import QUANTITIES

ROOM_VIEWS = ("corner", "top", "side", "front")
MAX_RUNS = 6  # side by side
MAX_TITLE = 200  # characters
SIDE_RANGE = (2.0, 40.0)  # inches

Size = float | tuple[float, float]


@dataclass(frozen=True)
class Composition:
    """Runs side by side, each above its charts.

    Attributes:
        underlay: A run to draw dashed in each of them.
        views: Of the room, from `ROOM_VIEWS`.
        charts: From `QUANTITIES`.
        begin, end: Of the time on show [s].
        width, height: Of a figure [inches], where they were given.
    """

    scenes: list[Scene]
    underlay: Scene | None
    title: str
    views: list[str]
    charts: list[str]
    begin: float
    end: float
    width: float | None
    height: float | None

    def caption(self, scene: Scene) -> list[str]:
        """Return a line on how a scene's run went, and one for the run that it is laid over.

        Without a title there are only the labels that tell runs side by side apart.
        """
        if not self.title:
            return [scene.label] if len(self.scenes) > 1 else []
        return [each.outcome for each in (scene, self.underlay) if each]


def compose(
    run: Run | Sequence[Run],
    *,
    over: Run | None = None,
    labels: Sequence[str] = (),
    title: str | None = None,
    size: Size | None = None,
    view: str | Sequence[str] = (),
    charts: bool = False,
    window: Window = (None, None),
) -> Composition:
    """Check the arguments of `glas.plot`, and fill in what they leave open."""
    runs = [run] if isinstance(run, Run) else list(run)
    _check_runs(runs, over)
    begin, end = _span(runs, over, window)
    scenes = [
        Scene(each, label, (begin, end))
        for each, label in zip(_with(runs, over), _labels(runs, over, labels), strict=True)
    ]
    shown = scenes[: len(runs)]
    if title is None:
        title = ", ".join(dict.fromkeys(scene.title for scene in shown))
    return Composition(
        shown,
        scenes[-1] if over else None,
        one_line(title, MAX_TITLE),
        *_panels(runs, over, [view] if isinstance(view, str) else view, charts),
        begin,
        end,
        *_sides(size),
    )


def _with(runs: list[Run], over: Run | None) -> list[Run]:
    return [*runs, over] if over else runs


def _check_runs(runs: list[Run], over: Run | None) -> None:
    if not 1 <= len(runs) <= MAX_RUNS:
        raise InputError(f"a picture holds 1 to {MAX_RUNS} runs, not {len(runs)}")
    if len({run.scenario.dimensions for run in _with(runs, over)}) > 1:
        raise InputError("planar and 3-D runs cannot share a picture; draw them apart")
    counts = sorted({run.scenario.robot_count for run in _with(runs, over)})
    if over and len(counts) > 1:
        raise InputError(
            f"over: runs of {counts[0]} and {counts[-1]} robots cannot be overlaid; "
            "put them side by side"
        )


def _labels(runs: list[Run], over: Run | None, given: Sequence[str]) -> list[str]:
    """Return those given, and then the controllers' names. A flight and its rehearsal say so."""
    usual = [run.controller for run in _with(runs, over)]
    if over and usual[0] == FLOWN != over.controller and over.policy == runs[0].policy:
        usual[0], usual[-1] = "flight", "rehearsal"
    given = [given] if isinstance(given, str) else given
    if len(given) > len(usual):
        raise InputError(f"labels: there are {len(given)}; give at most one for each run")
    return [*given, *usual[len(given) :]]


def _span(runs: list[Run], over: Run | None, window: Window) -> tuple[float, float]:
    """Return a window [s] cut to what was recorded. By default it is the longest trial."""
    begin, end = window
    firsts, lasts = zip(*map(recorded_span, runs), strict=True)
    first, last = min(firsts), max(lasts)
    if begin is not None and not begin < last:
        raise InputError(f"from: the run ends at {last:g} s; give an earlier time than {begin:g}")
    trial_end = max(float(run.time[-1]) for run in _with(runs, over))
    begin = 0.0 if begin is None else max(begin, first)
    if end is None:
        return begin, trial_end if begin < trial_end else last
    if not end > begin:
        raise InputError(f"to: the picture begins at {begin:g} s; give a later time than {end:g}")
    return begin, min(end, max(last, trial_end))


def _panels(
    runs: list[Run], over: Run | None, names: Sequence[str], all_charts: bool
) -> tuple[list[str], list[str]]:
    """Return the views of the room, and the charts."""
    planar, names = runs[0].scenario.dimensions == 2, [name.lower() for name in names]
    at_hand = [
        name for name, each in QUANTITIES.items() if any(map(each.applies, _with(runs, over)))
    ]
    for name in names:
        if name not in (known := (*ROOM_VIEWS, *QUANTITIES)):
            raise InputError(f"view: {name!r:.40} is unknown; {suggest(name, known)}")
        if planar and name in ROOM_VIEWS and name != "top":
            raise InputError(f"view: a planar run has no {name}; it is seen from the top")
        if name in QUANTITIES and name not in at_hand:
            raise InputError(f"view: {name} needs {QUANTITIES[name].needs}")
    usual = ["top"] if planar else ["corner"] if len(runs) > 1 else ["corner", "top", "side"]
    names = list(dict.fromkeys([*(names or usual), *(at_hand if all_charts else [])]))
    views = [name for name in ROOM_VIEWS if name in names]
    return views, [name for name in names if name in QUANTITIES]


def _sides(size: Size | None) -> tuple[float | None, float | None]:
    width, height = size if isinstance(size, Sequence) else (size, None)
    least, most = SIDE_RANGE
    for side in (width, height):
        if side is not None and not least <= side <= most:
            raise InputError(
                f"size: each side must be {least:g} to {most:g} inches, not {side:.3g}"
            )
    return width, height
