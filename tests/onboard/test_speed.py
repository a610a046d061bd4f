"""A higher speed limit pays, and never freezes a robot."""

import numpy as np
import pytest
from worlds import make

import glas
from glas.world.obstacles import box_between

VEHICLES = [{"dynamics": "single"}, {"dynamics": "double"}, {"preset": "lab"}]


@pytest.mark.parametrize("vehicle", VEHICLES)
@pytest.mark.parametrize("seed", range(8))
def test_a_lone_robot_never_takes_longer_with_a_higher_speed_limit(vehicle, seed):
    rng = np.random.default_rng(seed)
    course = glas.generate(["forest", "pillars"][seed % 2], 1, seed, density=0.15)
    task = course.high, course.starts, course.goals, course.obstacles
    settings = vehicle | {"radius": 0.1, "max_acceleration": rng.uniform(1, 4)}
    times = [
        glas.assess(make(*task, max_speed=speed, **settings)).arrival[0]
        for speed in (0.25, 0.5, 1, 1.5, 2, 3)
    ]
    assert (np.diff(times) <= 0.101).all(), times  # each arrival is known to a step
    assert times[-1] < times[0] / 2


@pytest.mark.parametrize("speed", [0.5, 2, 5])
def test_a_straight_trip_takes_little_more_than_the_least_that_the_limits_allow(speed):
    scenario = make((8, 2), [(1, 1)], [(7, 1)], max_speed=speed, goal_tolerance=0.01)
    top = min(speed, (6 * 2) ** 0.5)  # at 2 m/s^2, over 6 m
    assert glas.assess(scenario).arrival[0] == pytest.approx(6 / top + top / 2, abs=0.2)


@pytest.mark.parametrize("start", [(1.9, 1.85), (1.9, 1.95), (1.85, 1.5)])
def test_a_fast_robot_goes_round_the_end_of_a_thin_wall(start):
    wall = box_between((1.995, 0), (2.005, 2))
    fast = {"radius": 0.07, "max_speed": 3, "max_acceleration": 10, "goal_tolerance": 0.05}
    scenario = make((4, 4), [start], [(2.1, 1)], [wall], **fast)
    assert glas.assess(scenario, dt=0.1).arrival[0] < 3


@pytest.mark.parametrize("dynamics", ["single", "double"])
@pytest.mark.parametrize("delay", [0.2, 1])
def test_close_robots_set_off_however_late_the_radio_is(dynamics, delay):
    starts, goals = [(1, 2), (1, 2.4)], [(7, 1), (7, 3)]
    scenario = make((8, 4), starts, goals, delay=delay, max_speed=2, dynamics=dynamics)
    assert glas.assess(scenario).solved


def test_drones_that_overfill_each_others_tables_still_arrive():
    starts = 0.6 + 0.6 * np.indices((10, 8)).reshape(2, -1).T
    fast = {"radius": 0.1, "max_speed": 2, "max_acceleration": 3, "time_limit": 30}
    assert glas.assess(make((10, 6), starts, np.add(starts, (3, 0)), preset="lab", **fast)).solved
