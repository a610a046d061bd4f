"""Where the others will be: robots by their intents, and bodies by their velocities."""

from typing import Annotated

from glas.onboard.comms.intent import Intent, read_intent
from glas.onboard.comms.message import (
    DIRECTING,
    HALTED,
    INSISTING,
    MAX_NEAREST,
    PADDING_UNIT,
    STEPS,
    Message,
    TrackedBody,
    is_claim,
)
from glas.onboard.coordination.constants import Constants
from glas.onboard.coordination.priority import ABOVE_ALL, precedence
from glas.onboard.surroundings import Surroundings
from glas.portable import Array, Record, Vec, portable, record
from glas.portable.vector import TINY, clamp, dot, level, nearest_on_segment, norm
from glas.vehicles.parameters import Parameters

MAX_BODIES = 4  # the nearest; they take the places of the farthest robots
BODY_GAP = 2.0  # radii beyond the barrier's distance that a robot likes to keep from a body
STRAYING = 0.15  # of a body's top speed: how fast it may stray from its course
COMFORT_TIME = 20.0  # waiting units of waiting, over which both shrink
LEAST_COMFORT = 0.25
LONGEST_STEP = 3.0  # radii


@record
class Forecast(Record):
    """One robot or body."""

    intent: Intent
    sender: int
    precedence: int  # zero if it is parked
    claims: bool
    insists: bool
    cooperates: bool  # it makes way for a higher claim
    height_scale: float  # of an upright distance to it; zero for a body, which is a column
    girth: float  # radii by which it is wider than a robot
    growth: float  # of that, with each step
    padding: float  # radii more that it asks for round its first move, which is blocked
    weight: float  # of a conflict with it, at the first step
    discount: float


@record
class Forecasts(Record):
    count: int
    items: Annotated[Array[Forecast], MAX_NEAREST]


@portable
def forecast_robot(parameters: Parameters, other: Message, forecast: Forecast) -> None:
    read_intent(parameters, other, STEPS, forecast.intent)
    forecast.sender = other.sender
    remoteness = 0 if other.role == DIRECTING else other.remoteness
    forecast.precedence = precedence(other.priority, remoteness)
    forecast.claims = is_claim(other)
    forecast.insists = other.role == INSISTING or other.role == DIRECTING
    forecast.cooperates = other.role < HALTED
    forecast.height_scale = 1.0 / parameters.downwash
    forecast.girth = 0.0
    forecast.growth = 0.0
    forecast.padding = float(other.padding) * PADDING_UNIT if forecast.claims else 0.0


@portable
def forecast_body(
    parameters: Parameters,
    constants: Constants,
    body: TrackedBody,
    waited: float,
    forecast: Forecast,
) -> None:
    """Take a body to hold its course, and to outrank every robot.

    A robot that has `waited` many waiting units makes do with less room, if the body stands.
    """
    walking = norm(body.velocity) / max(body.max_speed, TINY)
    comfort = clamp(max(walking, 1.0 - waited / COMFORT_TIME), LEAST_COMFORT, 1.0)
    duration = constants.step * parameters.time_unit
    for step in range(STEPS + 1):
        ahead = parameters.margins.body_age + float(step) * duration
        forecast.intent.points[step] = body.position + body.velocity * ahead
    nearest = (body.radius + parameters.margins.clearance) / parameters.radius
    forecast.sender = -1
    forecast.precedence = ABOVE_ALL
    forecast.claims = True
    forecast.insists = True
    forecast.cooperates = False
    forecast.height_scale = 0.0
    forecast.girth = nearest + comfort * BODY_GAP - 2.0
    forecast.growth = comfort * STRAYING * body.max_speed * duration / parameters.radius
    forecast.padding = 0.0


@portable
def gather_forecasts(
    parameters: Parameters,
    constants: Constants,
    here: Vec,
    waited: float,
    around: Surroundings,
    forecasts: Forecasts,
) -> None:
    nearest = around.nearest
    bodies = around.bodies
    forecasts.count = min(nearest.count, MAX_NEAREST - min(bodies.count, MAX_BODIES))
    for slot in range(forecasts.count):
        forecast_robot(parameters, nearest.messages[slot], forecasts.items[slot])
    for index in range(bodies.count):
        distance = norm(level(bodies.items[index].position - here))
        nearer = 0
        for rival in range(bodies.count):
            theirs = norm(level(bodies.items[rival].position - here))
            nearer += 1 if theirs < distance or (theirs == distance and rival < index) else 0
        if nearer < MAX_BODIES and distance >= 0.0 and forecasts.count < MAX_NEAREST:
            forecast = forecasts.items[forecasts.count]
            forecast_body(parameters, constants, bodies.items[index], waited, forecast)
            forecasts.count += 1


@portable
def as_seen(forecast: Forecast, offset: Vec) -> Vec:
    """Return an offset in the space where the other is a ball."""
    return Vec(offset.x, offset.y, offset.z * forecast.height_scale)


@portable
def may_come_near(parameters: Parameters, forecast: Forecast, step: int, start: Vec) -> bool:
    """Return whether the other could conflict with any move from a point; a quick test."""
    points = forecast.intent.points
    offset = as_seen(forecast, (points[step] + points[step + 1]) * 0.5 - start)
    reach = (2.0 + 1.3 * LONGEST_STEP + forecast.girth) * parameters.radius
    return dot(offset, offset) < reach * reach


@portable
def approach(parameters: Parameters, forecast: Forecast, step: int, start: Vec, end: Vec) -> float:
    """Return how near [radii] the other comes to a robot that makes a move in one step."""
    points = forecast.intent.points
    before = as_seen(forecast, points[step] - start)
    after = as_seen(forecast, points[step + 1] - end)
    distance = norm(nearest_on_segment(before, after - before)) / parameters.radius
    if step == 0 and forecast.padding > 0.0:
        first = as_seen(forecast, points[0] - end)
        aside = norm(nearest_on_segment(first, after - first)) / parameters.radius
        distance = min(distance, aside - forecast.padding)
    return distance - forecast.girth - forecast.growth * float(step)


@portable
def first_conflict(parameters: Parameters, forecast: Forecast, own: Intent, gap: float) -> int:
    """Return the first step in which the other comes within a gap [radii], or else STEPS."""
    for step in range(STEPS):
        start = own.points[step]
        near = may_come_near(parameters, forecast, step, start)
        if near and approach(parameters, forecast, step, start, own.points[step + 1]) < gap:
            return step
    return STEPS


@portable
def meets_any(
    parameters: Parameters, constants: Constants, forecasts: Forecasts, own: Intent
) -> bool:
    for index in range(forecasts.count):
        if first_conflict(parameters, forecasts.items[index], own, constants.contact) < STEPS:
            return True
    return False


@portable
def find_forecast(forecasts: Forecasts, sender: int) -> int:
    """Return the index of a robot's forecast, or -1."""
    for index in range(forecasts.count):
        if forecasts.items[index].sender == sender:
            return index
    return -1
