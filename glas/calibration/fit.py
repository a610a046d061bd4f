"""From logs to a vehicle: its airframe, its residual forces, and bounds on what those miss."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from glas.calibration.airframe import Airframe, fit_airframe, fit_linear, trimmed, weighed_mass
from glas.calibration.conformal import conformal_bound, is_kept_back, worst_by_stretch
from glas.calibration.logs import load_log
from glas.calibration.network import STEPS, ResidualNetwork, Situations, train_residual
from glas.calibration.sensing import fit_estimator, fit_radio
from glas.calibration.tracks import LEAST_TIME, PUSH_TIME, Track, smoothed, tracks_of
from glas.errors import InputError, blaming
from glas.vehicles.quadrotor.airframe import UPRIGHT_DRAG
from glas.vehicles.quadrotor.allowance import Allowance
from glas.vehicles.quadrotor.bounds import loop_responses
from glas.vehicles.quadrotor.responses import ERROR, PUSH, VELOCITY
from glas.vehicles.quadrotor.tracker import WINDOW
from glas.world.schema import validate
from glas.world.settings import layered_settings
from glas.world.vehicle import Vehicle, encoded

PUSH_TIME = (
    0.2  # s; a drone hardly follows a quicker force, and the accelerometer's noise is quicker
)
SEEN_TIME = 1.0  # s of flight beyond which a speed, height or gap counts as covered
SPEED_ALLOWANCE = 1.1  # times that speed, since a limit is seldom quite reached
STRAIGHT_ABOVE = 0.1  # m to the side, at most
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
    figures |= _push_bounds(airframe, network, tracks)
    with blaming("the logs do not fit a quadrotor"):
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


def _push_bounds(
    airframe: Airframe, network: ResidualNetwork, tracks: Sequence[Track]
) -> dict[str, float | None]:
    level, upright = [], []
    for track in tracks:
        left = smoothed(track, _unexplained(airframe, network, track, planned=True), PUSH_TIME)
        level += worst_by_stretch(track, np.hypot(*left[:, :2].T), is_kept_back(track))
        upright += worst_by_stretch(track, abs(left[:, 2]), is_kept_back(track))
    return {"level_push": conformal_bound(level), "upright_push": conformal_bound(upright)}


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


def _compliance() -> np.ndarray:
    """Return `ResidualNetwork.loop_gain`'s argument for the worst airframe, under either gains."""
    found = []
    for speed in (0.5, 2.0):
        axes = loop_responses(
            Allowance(), layered_settings({"preset": "lab", "max_speed": speed}), WINDOW
        )
        found.append([abs(axis[PUSH][[ERROR, VELOCITY]]).sum(-1).max(-1) for axis in axes])
    return np.max(found, axis=0)
