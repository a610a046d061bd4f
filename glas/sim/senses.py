"""Brings a robot to its tick, and gives it its measurements, obstacles, bodies and messages."""

from glas.geometry.grid import BLOCK, cell_around
from glas.onboard.aerodynamics import OPEN_AIR
from glas.onboard.comms.message import Inbox
from glas.portable import Vec, kernel
from glas.portable.vector import level, narrowed, norm
from glas.sim.radio import listen
from glas.sim.room import positioning_error, velocity_error, wind_on
from glas.sim.scanner import scan
from glas.sim.state import SwarmState, setup_of
from glas.vehicles.plant import coast, read_state
from glas.vehicles.quadrotor.airframe import wake_acceleration
from glas.vehicles.quadrotor.residual import Wakes, add_wake, residual_push


@kernel
def _air_on(swarm: SwarmState, index: int) -> Vec:
    """Return the push [m/s^2] of wakes, and all that a calibrated vehicle's model misses."""
    grid, here, modelled = swarm.radio.grid, swarm.places[index], 0.0
    residual, wakes = swarm.setups[0].weights[0].residual, Wakes()
    velocity = swarm.plants[index].quadrotor.velocity
    for which in range(BLOCK * swarm.has_wakes):
        cell = cell_around(grid, here, which)
        for entry in range(grid.first[cell], grid.first[cell + 1]):
            other = grid.items[entry]
            if swarm.has_learned_wakes:
                add_wake(
                    residual, swarm.places[other] - here, swarm.velocities[other] - velocity, wakes
                )
            else:
                modelled += wake_acceleration(swarm.places[other] - here)
    push = Vec(0.0, 0.0, -modelled)
    if swarm.is_calibrated:
        height = narrowed(here.z - swarm.room.floor if swarm.has_wakes else OPEN_AIR)
        push += residual_push(residual, height, velocity, wakes)
    return push


@kernel
def fill_inbox(swarm: SwarmState, inbox: Inbox, step: int, index: int) -> None:
    """Give a robot its messages, and the bodies of which any part may be within its range."""
    parameters, here = swarm.setups[0].parameters, swarm.robots[index].message.position
    margins, seen = parameters.margins, inbox.bodies
    seen.count = 0
    for slot in range(swarm.bodies.count):
        body = swarm.bodies.items[slot]
        size = body.radius + body.max_speed * margins.body_age + margins.body_error
        if norm(level(body.position - here)) <= parameters.sensing_radius + size:
            seen.items[seen.count] = body
            seen.count += 1
    listen(swarm.radio, parameters, swarm.plants, step, index, inbox)


@kernel
def sense(swarm: SwarmState, index: int) -> None:
    setup, robot, plant = setup_of(swarm, index), swarm.robots[index], swarm.plants[index]
    parameters, room, step = setup.parameters, swarm.room, swarm.step
    if plant.phase > 0:
        coast(parameters, plant, room.floor, plant.phase)
    time = step * parameters.dt + plant.phase
    robot.halted = robot.halted or time >= plant.fails_at
    plant.push = wind_on(room, parameters.planar, time, index)
    if swarm.has_wakes or swarm.is_calibrated:
        plant.push += _air_on(swarm, index)
    error = positioning_error(room, parameters.planar, step, step * parameters.dt, index)
    read_state(parameters, plant, error, velocity_error(room, parameters.planar, step, index))
    here = robot.message.position
    if swarm.mapless and (
        robot.beliefs.hold_ticks or norm(here - plant.scanned_from) > setup.known_map.radius
    ):
        scan(swarm.world, setup, robot, swarm.sensed_maps[index], here)
        plant.scanned_from = here
