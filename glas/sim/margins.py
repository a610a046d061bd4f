"""Derives the tick's margins and limits from the stated bounds. docs/safety.md has the proofs."""

import math
from typing import NamedTuple

from glas.errors import InputError
from glas.onboard import parameters as onboard
from glas.onboard.parameters import MARGIN, SENSING_RADIUS, Parameters
from glas.sim import quadrotor
from glas.world.settings import Dynamics, Settings

NOISE_CUT = 3.0  # standard deviations; no noise vector is longer
VELOCITY_NOISE = 2.0  # times the position's, per second
MAX_STRIDE = 20  # radii in one step
HEADROOM = 0.01  # of top speed, kept for correcting noise
SLOWEST = 0.2  # of top speed; a reference left with less is refused

QUADROTOR_STEPS = (0.01, 0.05)  # s
QUADROTOR_TAU = 0.4  # s, at least
QUADROTOR_ACCELERATION = 1.25  # m/s^2, at most; reversing it just reaches the tilt limit
QUADROTOR_SPEED = 2.0  # m/s, at most
QUADROTOR_WIND = 1.0  # m/s^2, at most
QUADROTOR_LAG = 0.135  # s by which it trails its reference; alike for all, so it needs no margin


class Gains(NamedTuple):
    """The quadrotor's worst tracking error [m] for each unit of an input's bound.

    Each is the integral of the size of the closed loop's impulse response.
    """

    command: float = 0.05  # [s]
    position_noise: float = 1.12
    velocity_noise: float = 0.82  # [s]
    wind: float = 0.2  # [s^2]
    sinking: float = 0.027  # [s^2]; a push that is only ever downward has half the gain


class Tracking(NamedTuple):
    """A reference's limits, and how far [m] a robot can be from it."""

    speed: float
    tau: float
    max_change: float
    kind: int = onboard.EXACTLY
    error: float = 0.0
    sag: float = 0.0  # more error, in height only
    max_correction: float = 0.0
    error_lead: float = 0.0


def max_losses(settings: Settings) -> int:
    """Return K: the chance that K + 1 given messages are all lost is within the stated risk."""
    if not settings.packet_loss:
        return 0
    return max(math.ceil(math.log(settings.risk) / math.log(settings.packet_loss) - 1e-9) - 1, 0)


def derive_parameters(
    settings: Settings, dimensions: int, dynamics: Dynamics, dt: float
) -> Parameters:
    """Return the parameters under which robots with these settings cannot touch."""
    stride = 1 if settings.asynchronous else MAX_STRIDE  # or straight lines would misjudge a run
    if dt > (longest := stride * settings.radius / settings.max_speed):
        raise InputError(f"dt: robots this small and fast need at most {longest:.3g} s")
    downwash = settings.downwash if dimensions == 3 else 1.0
    if dynamics == "quadrotor":
        tracking = _quadrotor_tracking(settings, dimensions, dt)
    else:
        tracking = _integrator_tracking(settings, dynamics == "double", dt)
    lockstep = not (settings.delay or settings.packet_loss or settings.asynchronous)
    lag = 0 if lockstep else max(math.ceil(settings.delay / dt - 1e-9), 1)
    losses, step = max_losses(settings), tracking.speed * dt
    if lag + losses > 10_000:
        raise InputError("delay and packet_loss come to over 10,000 ticks; raise dt or risk")

    margin, noise = MARGIN * settings.radius, NOISE_CUT * settings.position_noise
    padded = settings.radius + tracking.error + tracking.sag / downwash
    radius = padded + step * (lag + settings.packet_loss) / 2
    reach = 2 * padded + margin + 2 * (tracking.speed * tracking.tau + step)
    hearing = reach * downwash + 5 * step * (lag + losses)
    error = tracking.error + tracking.sag
    return Parameters(
        radius=radius,
        max_speed=tracking.speed,
        planar=dimensions == 2,
        downwash=downwash,
        # A robot at rest is far nearer its reference than in the worst case.
        goal_tolerance=max(settings.goal_tolerance - error / 4, settings.goal_tolerance / 2),
        dt=dt,
        beat=radius / tracking.speed,
        sensing_radius=max(SENSING_RADIUS * settings.radius, hearing),
        inertial=dynamics != "single",
        tau=tracking.tau,
        response=dt / (tracking.tau + dt / 2) if dynamics != "single" else 1.0,
        max_change=tracking.max_change,
        apart=2 * padded + margin,
        clearance=settings.radius + error + margin,
        lag=lag,
        max_losses=losses,
        body_age=settings.delay + dt * (1 + settings.asynchronous),
        body_error=noise,
        tracking=tracking.kind,
        max_correction=tracking.max_correction,
        error_lead=tracking.error_lead,
        max_error=error + noise + margin,
    )


def _integrator_tracking(settings: Settings, inertial: bool, dt: float) -> Tracking:
    speed, acceleration, wind = settings.max_speed, settings.max_acceleration, settings.wind
    tau = max(speed / acceleration, dt / 2) if inertial else 0.0
    unlimited = 4 * speed  # more than any two velocities differ by
    if not (wind or settings.position_noise):
        return Tracking(speed, tau, acceleration * (tau + dt / 2) if inertial else unlimited)

    too_much = InputError(
        "wind and position_noise leave these robots too little to fly with; lower them, "
        "or raise max_speed and max_acceleration"
    )
    # Against noise, a correction must outweigh the drift or the error would have no bound.
    excess = 2 if settings.position_noise else 1
    spare = acceleration - (1 + excess) * wind
    if inertial and spare < SLOWEST * acceleration:
        raise too_much
    if inertial:
        tau = max(tau, (1 + HEADROOM) * speed / spare - dt / 2)
    settling = tau + dt / 2 if inertial else dt
    drift = wind * settling
    correction = HEADROOM * speed + excess * drift
    # In still air the reference's velocity is a better guess at the robot's than a measurement is.
    noise = NOISE_CUT * settings.position_noise
    measured = VELOCITY_NOISE * noise < correction + drift
    noise += tau * min(VELOCITY_NOISE * noise, correction + drift)
    error = noise * (correction + drift) / (correction - drift) + drift * dt
    deviation = min(correction + drift, 2 * error / tau if inertial else math.inf)  # in velocity
    if deviation > (1 - SLOWEST) * speed:
        raise too_much
    change = acceleration * settling - correction - drift - deviation if inertial else unlimited
    limits = speed - deviation, tau, change
    return Tracking(*limits, onboard.BY_CORRECTION, error, 0.0, correction, tau * measured)


def _quadrotor_tracking(settings: Settings, dimensions: int, dt: float) -> Tracking:
    if not QUADROTOR_STEPS[0] <= dt <= QUADROTOR_STEPS[1]:
        raise InputError("dt: a quadrotor needs from {} to {} s".format(*QUADROTOR_STEPS))
    for name, most in (("max_speed", QUADROTOR_SPEED), ("wind", QUADROTOR_WIND)):
        if getattr(settings, name) > most:
            raise InputError(f"{name}: a quadrotor's margins hold up to {most:g}; lower it")
    speed, gains = settings.max_speed, Gains()
    tau = max(speed / min(settings.max_acceleration, QUADROTOR_ACCELERATION), QUADROTOR_TAU)
    noise = NOISE_CUT * settings.position_noise
    error = gains.command * speed + gains.wind * settings.wind
    error += noise * (gains.position_noise + VELOCITY_NOISE * gains.velocity_noise)
    sag = 0.0
    if dimensions == 3:
        spacing = 2 * (settings.radius + error) * settings.downwash
        above = range(1, 1 + int(quadrotor.WAKE_RANGE / spacing))
        wakes = sum(
            math.exp((quadrotor.WAKE_DEPTH - spacing * k) / quadrotor.WAKE_DECAY) for k in above
        )
        tilting = QUADROTOR_ACCELERATION**2 / quadrotor.GRAVITY  # lift lost, and ground effect
        sag = gains.sinking * (wakes * quadrotor.WAKE_FORCE / quadrotor.MASS + 2 * tilting)
    return Tracking(speed, tau, speed / tau * (tau + dt / 2), onboard.AS_QUADROTOR, error, sag)
