"""From logs to a vehicle: its airframe, its residual forces, and bounds on what those miss."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from scipy import signal

from glas.calibration.airframe import Airframe, fit_airframe, fit_linear, trimmed, weighed_mass
from glas.calibration.conformal import conformal_bound, is_kept_back, worst_by_stretch
from glas.calibration.logs import load_log
from glas.calibration.network import STEPS, ResidualNetwork, Situations, train_residual
from glas.calibration.sensing import fit_estimator, fit_radio
from glas.calibration.tracks import LEAST_TIME, Track, smoothed, tracks_of
from glas.errors import InputError
from glas.vehicles.quadrotor.airframe import UPRIGHT_DRAG
from glas.vehicles.quadrotor.allowance import Allowance, fitted_allowance
from glas.vehicles.quadrotor.bounds import loop_responses
from glas.vehicles.quadrotor.responses import ERROR, PUSH, VELOCITY
from glas.vehicles.quadrotor.tracker import WINDOW
from glas.world.schema import validate
from glas.world.settings import layered_settings
from glas.world.vehicle import MAX_DRAG, Vehicle, encoded

SEEN_TIME = 0.5  # s of flight beyond which a speed, height or gap counts as covered
SPEED_ALLOWANCE = 1.1  # times that speed, since a limit is seldom quite reached
STRAIGHT_ABOVE = 0.12  # m to the side, at most
LEAST_MOTION = 0.1  # m/s, below which drag cannot be told


class Calibration(NamedTuple):
    """A vehicle, and the models behind it."""

    vehicle: Vehicle
    airframe: Airframe
    linear: Airframe  # the best with thrust in proportion to the command, to compare with
    network: ResidualNetwork
    loop_gain: float  # of the network with the tracker; under one, the loop is stable
    tracks: list[Track]  # that it was fitted to

    def left_over(self, track: Track) -> np.ndarray:
        """Return the force (S, 3) [m/s^2] in body axes that neither model predicts."""
        return trimmed(track, track.to_body(_unexplained(self.airframe, self.network, track)))


def load_tracks(paths: Sequence[str | Path]) -> list[Track]:
    """Read logs. Drones that never flew are left out."""
    tracks = [track for path in paths for track in tracks_of(load_log(path))]
    if paths and not tracks:
        raise InputError(
            f"{paths[0]}: has no {LEAST_TIME:g} s of sound flight; check its units against "
            "docs/calibration.md"
        )
    return tracks


def calibrate(tracks: Sequence[Track], seed: int = 0, steps: int = STEPS) -> Calibration:
    """Fit a vehicle to flights. The same seed gives the same one."""
    envelope = _envelope(tracks)
    max_speed, min_height = envelope["max_speed"] or 0.0, envelope["min_height"] or 0.0
    if max_speed < LEAST_MOTION:
        raise InputError("the drones only hovered, which shows no drag; add a flight that moves")
    airframe, compliance = fit_airframe(tracks), _compliance()
    if not (airframe.gain > 0 and 0 <= airframe.drag <= MAX_DRAG):
        raise InputError(
            f"the logs give a drag of {airframe.drag:.2g} /s and a thrust gain of "
            f"{airframe.gain:.2g} m/s2, which no quadrotor has; check their axes and units"
        )
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        network = ResidualNetwork(max_speed, min_height)
        taught = [(track, track.usable & ~is_kept_back(track)) for track in tracks]
        asked = [Situations.of(track, track.log.position).pick(rows) for track, rows in taught]
        pushes = np.vstack([_pushes(airframe, track)[rows] for track, rows in taught])
        if len(pushes):
            train_residual(
                network, Situations.joined(asked), torch.tensor(pushes).float(), compliance, steps
            )
    tensors = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    figures = {"mass": weighed_mass(tracks), "drag": airframe.drag, "motor_lag": airframe.curve.lag}
    figures |= envelope | fit_estimator(tracks) | fit_radio(tracks)
    figures |= _error_bounds(airframe, network, tracks)
    vehicle = validate(Vehicle, figures | {"residual": encoded(tensors)})
    gain = float(network.loop_gain(compliance).detach())
    return Calibration(vehicle, airframe, fit_linear(tracks), network, gain, list(tracks))


def _pushes(airframe: Airframe, track: Track) -> np.ndarray:
    """Return the force (S, 3) [m/s^2] in world axes that the tracker's own model leaves out."""
    return track.to_world(airframe._replace(upright_drag=UPRIGHT_DRAG).missed(track))


@torch.no_grad()
def _unexplained(
    airframe: Airframe, network: ResidualNetwork, track: Track, planned: bool = False
) -> np.ndarray:
    """Return that less the network's. On board, it knows only the `planned` positions."""
    log = track.log
    position = np.where(planned & np.isfinite(log.reference), log.reference, log.position)
    return _pushes(airframe, track) - network(Situations.of(track, position)).numpy()


def _error_bounds(
    airframe: Airframe, network: ResidualNetwork, tracks: Sequence[Track]
) -> dict[str, float | None]:
    """Return how far [m] the forces that are left would move a drone under its tracker."""
    allowance = fitted_allowance(airframe.drag, airframe.curve.lag)
    loops = [[axis[PUSH, ERROR] for axis in axes] for axes in _loops(allowance)]
    level, upright = (np.vstack(responses) for responses in zip(*loops, strict=True))
    scores: tuple[list[float], list[float]] = [], []
    for track in tracks:
        left = _unexplained(airframe, network, track, planned=True)
        left = np.nan_to_num(smoothed(track, left, WINDOW))
        time = np.arange(len(left)) * track.log.period
        ticks = np.arange(0, time[-1], WINDOW)
        pushes = left[np.searchsorted(time, ticks)].T[:, None]  # (3, 1, T)
        for found, parts, responses in zip(
            scores, (pushes[:2], pushes[2:]), (level, upright), strict=True
        ):
            errors = signal.fftconvolve(parts, responses[None], axes=2)[..., : len(ticks)]
            worst = np.interp(time, ticks, np.linalg.norm(errors, axis=0).max(axis=0))
            found += worst_by_stretch(track, worst, track.usable & is_kept_back(track))
    return {"level_error": conformal_bound(scores[0]), "upright_error": conformal_bound(scores[1])}


def _envelope(tracks: Sequence[Track]) -> dict[str, float | None]:
    """Return the greatest speed, and the least height and gap, that the flights dwelt at."""
    speeds, heights, gaps, periods = [], [], [], []
    for track in tracks:
        asked = Situations.of(track, track.log.position).pick(track.usable)
        depth, aside = asked.offsets[..., 2], asked.offsets[..., :2].norm(dim=2)
        speeds.append(-asked.velocity.norm(dim=1))
        heights.append(asked.height)
        gaps.append(depth.where((depth > 0) & (aside < STRAIGHT_ABOVE), np.inf).amin(dim=1))
        periods.append(torch.full_like(asked.height, track.log.period))

    def least(parts: list[torch.Tensor]) -> float:
        values, order = torch.cat(parts).sort()
        return float(values[(torch.cat(periods)[order].cumsum(0) < SEEN_TIME).sum()])

    gap = least(gaps)
    return {
        "max_speed": -SPEED_ALLOWANCE * least(speeds),
        "min_height": least(heights),
        "min_gap": gap if np.isfinite(gap) else None,
    }


def _loops(allowance: Allowance) -> list[list[np.ndarray]]:
    """Return the level and upright responses under the gentle gains, and under the firm."""
    slow, fast = (layered_settings({"preset": "lab", "max_speed": speed}) for speed in (0.5, 2.0))
    return [loop_responses(allowance, settings, WINDOW) for settings in (slow, fast)]


def _compliance() -> np.ndarray:
    """Return `ResidualNetwork.loop_gain`'s argument for the worst airframe, under either gains."""
    sums = [
        [abs(axis[PUSH][[ERROR, VELOCITY]]).sum(axis=-1).max(axis=-1) for axis in axes]
        for axes in _loops(Allowance())
    ]
    return np.max(sums, axis=0)
