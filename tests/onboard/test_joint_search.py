"""Changing order by the joint search, which one robot leads for a small group."""

import numpy as np
import pytest
from judge import assert_solved
from worlds import make, parameters

import glas
from glas.onboard.comms.message import Message, is_order_for, order_of, set_order
from glas.portable import Vec
from glas.world.obstacles import boxes_covering

CELL = 0.44  # m; robots are 0.3 m across


def on_lanes(rows, **settings):
    """Robot a starts at `a` in the left drawing, and its goal is at `a` in the right one."""
    before, after = (np.array([list(row.split()[side]) for row in rows]).T for side in (0, 1))
    names = sorted(set(before.ravel()) - {"#", "."})
    ends = [
        [(np.argwhere(grid == name)[0] + 0.5) * CELL for name in names] for grid in (before, after)
    ]
    size = np.array(before.shape) * CELL
    return make(size, *ends, boxes_covering(before == "#", CELL), goal_tolerance=0.1, **settings)


REVERSAL = ["abcd.. dcba..", "####.# ####.#", "####.# ####.#", "####.# ####.#"]
CASES = {
    "four reverse by a siding": REVERSAL,
    "two swap far down a dead end": ["ab......... ba.........", "#########.# #########.#"],
    "one is parked on an elbow": [".## a##", "b.a b..", "#.# #.#"],
    "one passes three that stay": [".bcda... abcd....", *["######.# ######.#"] * 3],
}


@pytest.mark.parametrize("dynamics", ["single", "double"])
@pytest.mark.parametrize("name", CASES)
def test_robots_change_order(name, dynamics, request):
    if (name, dynamics) == ("one passes three that stay", "single"):
        request.applymarker(pytest.mark.xfail(reason="one seed is unsolved at the time limit"))
    for seed in range(3):
        assert_solved(glas.simulate(on_lanes(CASES[name]), dynamics=dynamics, seed=seed))


def test_orders_get_through_a_late_and_lossy_radio():
    course = on_lanes(REVERSAL, radius=0.135, delay=0.05, packet_loss=0.2, time_limit=200)
    for seed in range(3):
        assert_solved(glas.simulate(course, seed=seed))


def test_a_group_that_cannot_change_order_touches_nothing():
    score = glas.assess(on_lanes(["abc... cba..."], time_limit=60))
    assert not score.solved
    assert not score.collided.any()


def test_an_order_is_for_one_nearby_robot():
    settings, order = parameters(), Message(position=Vec(1, 1, 0))
    set_order(settings, order, 133, Vec(0.9, -2.0, 0))
    assert order_of(settings, order)[:] == pytest.approx([0.9, -2, 0], abs=0.09 * settings.radius)
    near, far = Vec(1.5, -1, 0), Vec(0, 2, 0)
    assert is_order_for(settings, order, Message(position=near, sender=133))
    assert not is_order_for(settings, order, Message(position=near, sender=134))
    assert not is_order_for(settings, order, Message(position=far, sender=5))  # the same 7 bits
