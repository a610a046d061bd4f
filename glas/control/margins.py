"""Derives the tick's margins and limits from the stated bounds. docs/safety.md has the proofs."""

import math

import numpy as np

from glas.errors import InputError
from glas.portable import Vec
from glas.vehicles import integrator
from glas.vehicles.bounds import NOISE_CUT, ErrorBounds
from glas.vehicles.braking import longest_hull, reach_along
from glas.vehicles.parameters import (
    BRAKING_SHARE,
    MARGIN,
    SENSING_RADIUS,
    Margins,
    Parameters,
    RadioLimits,
    Tracking,
)
from glas.vehicles.quadrotor import bounds as quadrotor
from glas.world.settings import Dynamics, Settings

MAX_STRIDE = 20  # radii in one step
TIGHTEST_ELEVATION = math.radians(20)  # at which the ellipsoid between robots has nothing to spare
MAX_SURPRISE = (
    0.75  # of the distance between robots, that one can cover from rest before it is heard
)


def outage_ticks(settings: Settings, dt: float) -> int:
    """Return the length of the spells in which a link is either up or down, each independently."""
    if settings.loss_burst and not settings.packet_loss:
        raise InputError("loss_burst: needs a packet_loss, the share of the time that outages take")
    return max(round(settings.loss_burst * (1 - settings.packet_loss) / dt), 1)


def max_losses(settings: Settings, dt: float) -> int:
    """Return K: the chance that K + 1 given messages are all lost is within the stated risk."""
    spell = outage_ticks(settings, dt)
    if not settings.packet_loss:
        return 0
    spells = math.ceil(math.log(settings.risk) / math.log(settings.packet_loss) - 1e-9)
    return max(spells - 1, 0) * spell


def separation(bare: float, downwash: float, bounds: ErrorBounds) -> tuple[float, float]:
    """Return the level and upright semi-axes [m] of an ellipsoid that keeps two references apart.

    It holds the Minkowski sum of the robots' own ellipsoid, `bare` [m] across, both their errors,
    and one sag: they cannot sag in opposite directions. It is taller if wakes need that.
    """
    parts = np.array([(bare, bare * downwash), (2 * bounds.error,) * 2, (0, bounds.sag)])
    parts = parts[parts.any(axis=1)]
    direction = math.cos(TIGHTEST_ELEVATION), math.sin(TIGHTEST_ELEVATION)
    extents = np.linalg.norm(parts * direction, axis=1, keepdims=True)
    level, upright = np.sqrt(extents.sum() * (parts**2 / extents).sum(axis=0)).tolist()
    return level, max(upright, bounds.stacking)


def _limits(bounds: ErrorBounds, dt: float, inertial: bool, age: float, apart: float) -> Parameters:
    """Return the reference's limits, lowered if need be for messages of an age [s].

    Were a neighbor at rest able to reach a robot within that age, neither would ever dare move.
    """
    speed, acceleration, most = bounds.speed, bounds.acceleration, MAX_SURPRISE * apart
    if age and inertial:
        acceleration = min(acceleration, 2 * most / (age * (age + age / BRAKING_SHARE + dt)))
    elif age:
        speed = min(speed, most / age)
    braking = BRAKING_SHARE * acceleration
    return Parameters(
        max_speed=speed, dt=dt, inertial=inertial, max_acceleration=acceleration, braking=braking
    )


def derive_parameters(
    settings: Settings, dimensions: int, dynamics: Dynamics, dt: float, extent: float = 0.0
) -> Parameters:
    """Return the parameters under which robots with these settings cannot touch.

    Args:
        extent: The distance [m] up to which a lossy radio should keep robots in touch.
    """
    # Integrators that tick out of step turn too sharply between samples for a run to be judged.
    stride = 1 if settings.asynchronous and dynamics != "quadrotor" else MAX_STRIDE
    if dt > (longest := stride * settings.radius / settings.max_speed):
        raise InputError(f"dt: robots this small and fast need at most {longest:.3g} s")
    if dynamics == "quadrotor":
        bounds = quadrotor.error_bounds(settings, dt, dimensions)
    else:
        bounds = integrator.error_bounds(settings, dt, dynamics == "double")
    lockstep = not (settings.delay or settings.packet_loss or settings.asynchronous)
    lag = 0 if lockstep else max(math.ceil(settings.delay / dt - 1e-9), 1)
    losses = max_losses(settings, dt)
    if lag + losses > 10_000:
        raise InputError(
            "delay, packet_loss and loss_burst come to over 10,000 ticks; raise dt or risk"
        )

    margin = MARGIN * settings.radius
    bare, inertial = 2 * settings.radius + margin, dynamics != "single"
    apart, upright = separation(bare, settings.downwash if dimensions == 3 else 1.0, bounds)
    limits, downwash = _limits(bounds, dt, inertial, dt * lag, apart), upright / apart
    step, age = limits.max_speed * dt, dt * (lag + settings.packet_loss)
    radius = (apart - margin + reach_along(limits, Vec(), Vec(1, 0, 0), age)) / 2
    reach = apart + 2 * longest_hull(limits)
    sensing = max(SENSING_RADIUS * settings.radius, reach * downwash + 5 * step * lag)
    hearing = max(sensing, reach * downwash + 5 * step * (lag + losses))
    if settings.radio_range and settings.radio_range < hearing:
        raise InputError(f"radio_range: these robots need at least {hearing + 0.005:.2f} m")
    error = bounds.error + bounds.sag
    return Parameters(
        radius=radius,
        max_speed=limits.max_speed,
        planar=dimensions == 2,
        downwash=downwash,
        # A robot at rest is far nearer its reference than in the worst case.
        goal_tolerance=max(settings.goal_tolerance - error / 4, settings.goal_tolerance / 2),
        dt=dt,
        time_unit=radius / limits.max_speed,
        sensing_radius=sensing,
        inertial=inertial,
        max_acceleration=limits.max_acceleration,
        braking=limits.braking,
        tau=bounds.tau,
        response=dt / (bounds.tau + dt / 2) if inertial else 1.0,
        margins=Margins(
            apart=apart,
            clearance=settings.radius + bounds.error + margin,
            sag=bounds.sag,
            body_age=settings.delay + dt * (1 + settings.asynchronous),
            body_error=NOISE_CUT * settings.position_noise,
        ),
        radio=RadioLimits(
            (settings.radio_range or hearing + extent) if lag else sensing, lag, losses
        ),
        tracking=Tracking(
            kind=bounds.kind,
            max_error=bounds.measured + margin,
            max_correction=bounds.max_correction,
            error_lead=bounds.error_lead,
            quadrotor=quadrotor.tracker_gains(settings, dt),
            cancels=bounds.cancels,
        ),
    )
