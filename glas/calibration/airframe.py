"""Fits thrust and drag to what the accelerometer felt, in free flight.

    specific force = trim + up * gain * (thrust / its mean - 1) - drag * velocity      (body axes)

Thrust is a power of the command and of the battery's voltage, behind the motors' lag. Each track
has a constant trim of its own, as a drone weighs itself in flight and its accelerometer has a bias.
Signals are smoothed first, since jitter in the commands would make the gain seem too small.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize, signal

from glas.calibration.tracks import PUSH_TIME, Track, smoothed
from glas.vehicles.quadrotor.airframe import MAX_THRUST
from glas.vehicles.quadrotor.motors import GRAVITY

BATTERY_TIME = 4.0  # s; the reading trails a sag under load, so that is left to the command's power
LEAST, MOST = (0.005, 0.5, 0.0), (0.3, 3.0, 4.0)  # of a curve's figures


class ThrustCurve(NamedTuple):
    """The default is that of a linear model: the command itself."""

    lag: float = 0.0  # [s]
    command_power: float = 1.0
    voltage_power: float = 0.0

    def thrust(self, track: Track) -> np.ndarray:
        """Return the thrust (S,), as a multiple of its mean in free flight."""
        log = track.log
        commands = np.nan_to_num(track.own(log.motors)).clip(0, 1) ** self.command_power
        battery = smoothed(track, track.own(log.battery)[:, None], BATTERY_TIME)[:, 0]
        known = np.flatnonzero(battery > 0)
        voltage = np.interp(range(len(battery)), known, battery[known]) if len(known) else 1.0
        thrust = commands.mean(axis=1) * voltage**self.voltage_power
        if self.lag:  # a first-order lag, exact for a command that is linear between samples
            kept = np.exp(-log.period / self.lag)
            newest = 1 - (1 - kept) * self.lag / log.period
            thrust = (
                signal.lfilter([newest, 1 - kept - newest], [1, -kept], thrust - thrust[0])
                + thrust[0]
            )
        return thrust / thrust[track.free].mean()


class Airframe(NamedTuple):
    curve: ThrustCurve
    gain: float  # [m/s^2]
    drag: float  # in the rotors' plane [1/s]
    upright_drag: float

    def missed(self, track: Track) -> np.ndarray:
        """Return the specific force (S, 3) [m/s^2] in body axes that this does not predict."""
        drag = track.to_body(track.own(track.log.velocity)) * (
            self.drag,
            self.drag,
            self.upright_drag,
        )
        thrust = np.outer(self.curve.thrust(track), (0, 0, self.gain))
        return trimmed(track, track.own(track.log.acceleration) - thrust + drag)


def trimmed(track: Track, values: np.ndarray) -> np.ndarray:
    """Return values (S, ...) less their mean in free flight."""
    return values - values[track.free].mean(axis=0)


def fit_linear(tracks: Sequence[Track], curve: ThrustCurve = ThrustCurve()) -> Airframe:  # noqa: B008
    """Return the airframe of least squared error that has a given thrust curve."""
    rows = []
    for track in tracks:
        velocity = track.to_body(track.own(track.log.velocity))
        columns = np.c_[track.own(track.log.acceleration), -velocity, curve.thrust(track)]
        rows.append(smoothed(track, trimmed(track, columns), PUSH_TIME)[track.free])
    table = np.vstack(rows)
    (drag,) = np.linalg.lstsq(table[:, 3:5].reshape(-1, 1), table[:, :2].ravel())[0]
    upright_drag, gain = np.linalg.lstsq(table[:, 5:], table[:, 2])[0]
    return Airframe(curve, float(gain), float(drag), float(upright_drag))


def fit_airframe(tracks: Sequence[Track]) -> Airframe:
    """Return the airframe of least squared error."""

    def errors(figures: np.ndarray) -> np.ndarray:
        airframe = fit_linear(tracks, ThrustCurve(*figures))
        return np.concatenate(
            [smoothed(t, airframe.missed(t), PUSH_TIME)[t.free, 2] for t in tracks]
        )

    found = optimize.least_squares(
        errors, (0.05, 1.2, 0.5), bounds=(LEAST, MOST), x_scale=MOST, ftol=1e-4
    )
    return fit_linear(tracks, ThrustCurve(*found.x.tolist()))


def weighed_mass(tracks: Sequence[Track]) -> float | None:
    """Return the mean mass [kg], if the commands are in the firmware's own measure of thrust."""
    masses = [
        4 * MAX_THRUST * track.own(track.log.motors)[track.free].mean()
        / max(track.own(track.log.acceleration)[track.free, 2].mean(), GRAVITY / 2)
        for track in tracks
        if track.log.is_thrust
    ]  # fmt: skip
    return float(np.mean(masses)) if masses else None
