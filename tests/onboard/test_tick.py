"""What one robot's tick depends on, and how it follows its goals."""

import ctypes

import numpy as np
import pytest
from judge import assert_solved
from swarms import velocities
from worlds import make

import glas
from glas.control.motion import Motion
from glas.onboard.comms.message import Inbox, Message
from glas.onboard.policy.storage import load_policy
from glas.onboard.robot import Robot
from glas.onboard.tick import tick
from glas.portable import Vec, allocate
from glas.sim.swarm import Swarm
from glas.world.obstacles import box_between


def decide(swarm, index, messages):
    """Return the command and message of one tick, leaving the swarm as it was."""
    robot, inbox = (
        Robot.from_buffer_copy(swarm.state.robots[index]),
        allocate(Message, len(messages)),
    )
    inbox[:] = messages
    state = Vec(*swarm.position[index]), Vec(*velocities(swarm)[index])
    command = tick(swarm.setup, robot, swarm.workers[0].work, Inbox(len(messages), inbox), *state)
    return command[:], bytes(robot.message)


@pytest.fixture(params=["forest", "door"])
def busy(request):
    """A crowded swarm in mid-run, and every robot's message."""
    swarm = Swarm(glas.generate(request.param, 40, size=8), Motion(), load_policy())
    swarm.advance(100)
    return swarm, [swarm.state.robots[index].message for index in range(40)]


def test_neighbor_order_does_not_change_the_action(busy):
    swarm, messages = busy
    for index in range(40):
        shuffled = [messages[other] for other in np.random.default_rng(index).permutation(40)]
        assert decide(swarm, index, shuffled) == decide(swarm, index, messages)


def test_only_robots_within_the_sensing_radius_matter(busy):
    swarm, messages = busy
    influenced = unheard = 0
    for index in range(40):
        distances = np.linalg.norm(swarm.position - swarm.position[index], axis=1)
        near = [
            message for message, far in zip(messages, distances > 3.001, strict=True) if not far
        ]
        unheard += 40 - len(near)
        assert decide(swarm, index, near) == decide(swarm, index, messages)
        influenced += decide(swarm, index, near) != decide(swarm, index, [])
    assert influenced > 20
    assert unheard > 100


def test_a_message_fits_a_packet_and_a_robots_memory_is_small():
    assert ctypes.sizeof(Message) + 2 <= 58
    assert ctypes.sizeof(Robot) < 13_000


def test_a_lost_state_estimate_brakes():
    swarm = Swarm(glas.load("lab"), Motion(), load_policy())
    swarm.position[0, 1] = np.nan
    assert decide(swarm, 0, [])[0] == [0, 0, 0]


def test_goals_can_change():
    swarm = Swarm(make((4, 4), [(1, 1)], [(3, 3)]), Motion(), load_policy())
    swarm.advance(40)
    swarm.send(0, np.array([[3.0, 1.0]]))
    swarm.advance(200)
    np.testing.assert_allclose(swarm.position, [(3, 1, 0)], atol=1e-3)


def test_a_route_too_long_to_hold_is_followed_to_its_end():
    walls = [box_between((x, x % 2), (x + 0.1, 1 + x % 2 + 1)) for x in range(1, 30)]
    run = glas.simulate(make((30, 3), [(0.5, 0.5)], [(29.5, 0.5)], walls))
    assert_solved(run)
    assert glas.score(run).stretch < 1.25
