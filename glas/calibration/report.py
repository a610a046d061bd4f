"""How well a calibration predicts flights that it was not fitted to, in figures and a picture."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from glas.calibration.airframe import trimmed
from glas.calibration.conformal import SHARE, is_kept_back
from glas.calibration.fit import Calibration
from glas.calibration.network import Situations
from glas.calibration.sensing import estimation_errors
from glas.calibration.tracks import PUSH_TIME, Track, smoothed
from glas.files import replacing
from glas.portable import Vec
from glas.vehicles.quadrotor.airframe import wake_acceleration

NEEDS_TRUTH = "needs motion capture's truth beside the estimate"
NEEDS_PEERS = "needs a flight of ours with two drones or more"
NEEDS_TIME = "needs about three minutes of flight"
FIGURES = {  # each one's unit, and why it may be undetermined
    "mass": ("kg", "motor commands give only thrust over weight"),
    "drag": ("1/s", ""),
    "motor_lag": ("s", ""),
    "estimator_lag": ("s", NEEDS_TRUTH),
    "position_noise": ("m", NEEDS_TRUTH),
    "position_bias": ("m", f"{NEEDS_TRUTH}, for a minute"),
    "estimation_bound": ("m", f"{NEEDS_TRUTH}, for a minute"),
    "packet_loss": ("", NEEDS_PEERS),
    "loss_burst": ("s", NEEDS_PEERS),
    "level_error": ("m", NEEDS_TIME),
    "upright_error": ("m", NEEDS_TIME),
    "max_speed": ("m/s", ""),
    "min_height": ("m", ""),
    "min_gap": ("m", "no drone flew straight under another, so the model's wakes stay"),
}

Errors = Callable[[Track], np.ndarray]
"""Gives the force (S, 3) [m/s^2] in body axes that a model does not predict."""


def models(calibration: Calibration) -> dict[str, Errors]:
    """Return the models that are compared. Each gets a constant trim for each track."""
    airframe = calibration.airframe

    def with_modelled_wakes(track: Track) -> np.ndarray:
        offsets = Situations.of(track, track.log.position).offsets.numpy()
        wakes = np.zeros((len(offsets), 3))
        for sample, slot in np.argwhere(offsets[..., 2] > 0):
            wakes[sample, 2] -= wake_acceleration(Vec(*offsets[sample, slot]))
        return trimmed(track, airframe.missed(track) - track.to_body(wakes))

    return {
        "linear": calibration.linear.missed,
        "airframe": airframe.missed,
        "airframe, model's wakes": with_modelled_wakes,
        "airframe, residual": calibration.left_over,
    }


def _root_mean_squares(model: Errors, chosen: Sequence[tuple[Track, np.ndarray]]) -> list[float]:
    """Return the errors along each body axis, and then that of the upright force, once smoothed."""
    tables = []
    for track, rows in chosen:
        errors = model(track)
        tables.append(np.c_[errors, smoothed(track, errors, PUSH_TIME)[:, 2]][rows])
    return np.sqrt((np.vstack(tables) ** 2).mean(axis=0)).tolist()


def assess(calibration: Calibration, held_out: Sequence[Track]) -> dict[str, Any]:
    """Return the vehicle's figures, and its errors on other flights or on stretches kept back."""
    vehicle = calibration.vehicle
    chosen = [(track, track.usable) for track in held_out] or [
        (track, track.usable & is_kept_back(track)) for track in calibration.tracks
    ]
    figures = vehicle.model_dump(exclude={"residual"})
    errors = {
        name: _root_mean_squares(model, chosen) for name, model in models(calibration).items()
    }
    misplaced = np.concatenate(
        [np.linalg.norm(estimation_errors(t), axis=1) for t in held_out] or [[]]
    )
    misplaced, bound = misplaced[np.isfinite(misplaced)], vehicle.estimation_bound
    return {
        "vehicle": figures,
        "undetermined": {name: FIGURES[name][1] for name in FIGURES if figures[name] is None},
        "share": SHARE,
        "loop_gain": calibration.loop_gain,
        "fitted_time": sum(t.usable.sum() * t.log.period for t in calibration.tracks),
        "held_out": "flights" if held_out else "stretches",
        "held_out_time": sum(rows.sum() * track.log.period for track, rows in chosen),
        "acceleration_error": errors,
        "estimation_covered": float((misplaced <= bound).mean())
        if bound and len(misplaced)
        else None,
    }


def describe(report: dict[str, Any]) -> str:
    """Return a report as text."""
    lines = [f"fitted to {report['fitted_time']:.0f} s of flight"]
    for name, (unit, reason) in FIGURES.items():
        value = report["vehicle"][name]
        shown = f"not determined: {reason}" if value is None else f"{value:.3g} {unit}"
        lines.append(f"  {name.replace('_', ' '):18}{shown}".rstrip())
    lines += [
        f"each bound holds throughout {report['share']:.0%} of stretches that are flown alike",
        f"the residual's loop gain is at most {report['loop_gain']:.2f}; under 1 is stable",
        f"acceleration error on {report['held_out_time']:.0f} s of held-out {report['held_out']}",
        f"  {'m/s2, by body axis':25}{'x':>7}{'y':>7}{'z':>7}  z over {PUSH_TIME:g} s",
    ]
    for name, errors in report["acceleration_error"].items():
        lines.append(f"  {name:25}" + "".join(f"{error:7.3f}" for error in errors))
    if (covered := report["estimation_covered"]) is not None:
        lines.append(f"the estimation bound covers {covered:.1%} of their samples")
    return "\n".join(lines)


def draw(calibration: Calibration, held_out: Sequence[Track], path: Path) -> None:
    """Draw what each model misses, in the flight where the airframe's alone misses most."""
    missed = calibration.airframe.missed
    track = max(held_out or calibration.tracks, key=lambda t: missed(t)[t.usable].std())
    time, vehicle = np.arange(len(track.usable)) * track.log.period, calibration.vehicle
    figure = Figure((10, 7), layout="constrained")
    *axes, last = figure.subplots(4, sharex=True)
    for name, model in models(calibration).items():
        if "wakes" not in name:
            errors = smoothed(track, model(track), PUSH_TIME)
            for axis, error in zip(axes, errors.T, strict=True):
                axis.plot(time, error, label=name, linewidth=1)
    last.plot(time, np.linalg.norm(estimation_errors(track), axis=1), linewidth=1)
    last.set(xlabel="time [s]", ylabel="estimation error [m]")
    for axis, name in zip(axes, "xyz", strict=True):
        axis.set_ylabel(f"missed, {name} [m/s²]")
    if vehicle.estimation_bound:
        last.axhspan(0, vehicle.estimation_bound, color="0.92", zorder=0)
    axes[0].legend(ncols=3, loc="upper right")
    figure.suptitle(f"{track.log.name}, drone {track.drone}", parse_math=False)
    with replacing(path) as draft:
        figure.savefig(draft, format=path.suffix[1:].lower())
