"""What every kind of picture shows of a run, and in which colors."""

import numpy as np

from glas.evaluation.metrics import score
from glas.sim.flight_log import FlightLog
from glas.sim.run import Run, Trace

THEME = {
    "text": "#1f2733",
    "faint": "#6b7685",
    "grid": "#dfe4eb",
    "floor": "#f7f8fb",
    "obstacle": "#aeb7c4",
    "body": "#8a6a4f",
    "sensed": "#00737f",
    "alarm": "#d7191c",
}
# A closed loop of red, green and blue. It leaves out the red that marks trouble.
HUES = np.array(
    [
        (37, 99, 235),
        (14, 165, 215),
        (16, 170, 130),
        (132, 190, 40),
        (240, 180, 20),
        (247, 128, 45),
        (232, 85, 165),
        (145, 80, 230),
    ]
)
MAX_SHADES = 24  # the page draws the robots of each shade in one stroke
MAX_NAME = 60  # characters
ROUNDING = 1e-9  # s

Window = tuple[float | None, float | None]  # from and to [s]; None leaves that end open


class Scene:
    """A run of N robots, made ready to draw.

    Args:
        label: By default, the controller's name.
        window: The time [s] to show; by default, the whole run.

    Attributes:
        time, position: (T,) [s] and (T, N, D) [m]: the samples that cover the window. They are
            those of a flight's log if it reaches into the take-off or the landing.
        trace: Of the T - 1 ticks between them.
        title: The scenario's name.
        outcome: A line on how the run went.
        names: Each robot's, or none.
        palette: Colors, as `#rrggbb`.
        shades: (N,) indices into it, by where robots start, so that a picture shows how they mix.
        colors: Each robot's, from the palette.
        fails_at: (N,) [s]; infinite for robots that do not.
        stops: (S, D) [m]: all goals but each robot's last.
        stop_owners: (S,): the robot that visits each.
    """

    def __init__(
        self, run: Run, label: str | None = None, window: tuple[float, float] | None = None
    ) -> None:
        self.run, self.scenario, self.score = run, run.scenario, score(run)
        scenario, count = run.scenario, run.scenario.robot_count
        self.title = one_line(scenario.name)
        self.label = one_line(run.controller if label is None else label)
        self.outcome = f"{self.label}: {self.score.outcome()}"
        self.names = [one_line(name) for name in scenario.robot_names]

        self.window = begin, end = window or (0.0, float(run.time[-1]))
        time, position, trace = run.time, run.position, run.trace
        if run.log and (begin < 0 or end > time[-1]):
            time, position, trace = run.log.time, _without_gaps(run, run.log), None
        span = self.within(time)
        self.time, self.position = time[span], position[span]
        self.trace = trace and Trace(*(ticks[span.start : span.stop - 1] for ticks in trace))

        x, y = (scenario.starts - scenario.starts.mean(axis=0))[:, :2].T
        shades = min(count, MAX_SHADES)
        self.shades = np.arctan2(y, x).argsort(kind="stable").argsort() * shades // count
        hues, knots = np.arange(shades) / shades, np.arange(len(HUES)) / len(HUES)
        channels = [np.interp(hues, knots, channel, period=1) for channel in HUES.T]
        self.palette = ["#" + bytes(color).hex() for color in np.array(channels, np.uint8).T]
        self.colors = [self.palette[shade] for shade in self.shades]

        self.fails_at = np.full(count, np.inf)
        self.fails_at[list(scenario.settings.failures)] = list(scenario.settings.failures.values())
        self.stops = np.concatenate([scenario.starts[:0], *scenario.stops])
        self.stop_owners = np.repeat(np.arange(count), np.diff(scenario.legs.first) - 1)

    def within(self, time: np.ndarray) -> slice:
        """Return the fewest of some times (T,) [s] that cover the window, but two at least."""
        begin, end = self.window
        first = np.clip(np.searchsorted(time, begin + ROUNDING) - 1, 0, len(time) - 2)
        last = np.clip(np.searchsorted(time, end - ROUNDING), first + 1, len(time) - 1)
        return slice(int(first), int(last) + 1)

    def paths(self, most: int) -> np.ndarray:
        """Return the robots' positions (T, N, D) [m] through the window, at most so many each."""
        return self.robots_at(self.time[self.samples(most)].clip(*self.window))

    def samples(self, most: int) -> np.ndarray:
        """Return at most so many evenly spread samples, but always the first and the last."""
        last = len(self.time) - 1
        return np.r_[0 : last : -(-last // max(most - 1, 1)), last]

    def robots_at(self, time: np.ndarray) -> np.ndarray:
        """Return the robots' positions (T, N, D) [m] at times (T,) [s], between samples too."""
        index = np.interp(time, self.time, np.arange(len(self.time)))
        before = index.astype(int).clip(max=len(self.time) - 2)
        share = (index - before)[:, None, None]
        return (1 - share) * self.position[before] + share * self.position[before + 1]

    def bodies_at(self, time: np.ndarray) -> np.ndarray:
        """Return where (T, B, D) [m] the bodies stand on the floor at times (T,) [s]."""
        places = np.tile(self.scenario.low, (len(time), len(self.scenario.bodies), 1))
        for index, body in enumerate(self.scenario.bodies):
            places[:, index, :2] = body.positions(time)
        return places


def one_line(text: str, most: int = MAX_NAME) -> str:
    """Return a user's text as one short line. SVG cannot hold control characters."""
    return "".join(letter if letter.isprintable() else " " for letter in text[:most])


def recorded_span(run: Run) -> tuple[float, float]:
    """Return the first and last times [s] of a run, a flight's take-off and landing included."""
    time = np.r_[run.time, run.log.time if run.log else []]
    return float(time.min()), float(time.max())


def _without_gaps(run: Run, log: FlightLog) -> np.ndarray:
    """Return a log's positions (S, N, D) [m], straight across gaps, as the run's own are."""
    position = log.position[..., : run.scenario.dimensions].copy()
    for robot, axis in np.ndindex(position.shape[1:]):
        path = position[:, robot, axis]
        known = np.isfinite(path)
        samples = (
            (log.time[known], path[known])
            if known.any()
            else (run.time, run.position[:, robot, axis])
        )
        path[:] = np.interp(log.time, *samples)
    return position
