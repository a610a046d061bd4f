"""Fits the estimator's errors against motion capture, and the radio's losses."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from glas.calibration.conformal import conformal_bound, worst_by_stretch
from glas.calibration.tracks import Track, smoothed

DRIFT_TIME = 1.0  # s; an error's mean over this is bias, and the rest is noise
LONGEST_LAG = 0.3  # s
LEAST_SPEED = 0.1  # m/s, root mean square, at which a lag shows
LOW_RECEPTION = 0.25  # of the packets; less is an outage


def estimation_errors(track: Track) -> np.ndarray:
    """Return estimate less truth (S, 3) [m] in flight, and otherwise NaN."""
    errors = track.own(track.log.estimate) - track.own(track.log.truth)
    return np.where(track.usable[:, None], errors, np.nan)


def fit_estimator(tracks: Sequence[Track]) -> dict[str, float | None]:
    """Return its lag [s], and its noise, bias and whole bound [m]; nothing without a truth."""
    tracks = [track for track in tracks if np.isfinite(estimation_errors(track)).any()]
    if not tracks:
        return {}
    errors = [estimation_errors(track) for track in tracks]
    velocities = [track.own(track.log.velocity) for track in tracks]
    error, velocity = np.vstack(errors), np.vstack(velocities)
    known = np.isfinite(error).all(axis=1)
    square = (velocity[known] ** 2).sum(axis=1).mean()
    lag = -(error * velocity)[known].sum(axis=1).mean() / square if square > LEAST_SPEED**2 else 0
    noises, biases, wholes = [], [], []
    for track, error, velocity in zip(tracks, errors, velocities, strict=True):
        bias = smoothed(track, error + lag * velocity, DRIFT_TIME)
        noises.append(error + lag * velocity - bias)
        biases += worst_by_stretch(track, np.linalg.norm(bias, axis=1), track.usable)
        wholes += worst_by_stretch(track, np.linalg.norm(error, axis=1), track.usable)
    return {
        "estimator_lag": float(np.clip(lag, 0, LONGEST_LAG)) if lag else None,
        "position_noise": float(np.sqrt(np.nanmean(np.vstack(noises) ** 2))),
        "position_bias": conformal_bound(biases),
        "estimation_bound": conformal_bound(wholes),
    }


def fit_radio(tracks: Sequence[Track]) -> dict[str, float]:
    """Return the share of packets lost, and the mean outage [s]; nothing for one drone."""
    heard = [track.own(track.log.heard)[track.usable] for track in tracks]
    if not np.isfinite(everything := np.concatenate(heard)).any():
        return {}
    outages = [shares < LOW_RECEPTION for shares in heard]
    count = sum(ndimage.label(outage)[1] for outage in outages)
    time = sum(out.sum() * track.log.period for out, track in zip(outages, tracks, strict=True))
    loss = float(np.clip(1 - np.nanmean(everything), 0, 0.9))
    # Losses that are independent also leave a short spell empty, now and then.
    bursty = time > 0.25 * loss * sum(t.usable.sum() * t.log.period for t in tracks)
    return {
        "packet_loss": loss,
        "loss_burst": min(time / count, 60) if count and loss and bursty else 0.0,
    }
