"""The faults that a virtual flight can be given, and the truth that it is judged on."""

from dataclasses import replace

import numpy as np
import pytest
from fleets import PAIR, STACK
from judge import least_gap_in_flight

import glas
from firmware_export.protocol import State
from glas.portable import Vec
from glas.world.formats import loads


@pytest.mark.parametrize("course", [PAIR, STACK], ids=["2-D", "3-D"])
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("peer-radio@0.5", "stopped hearing another drone"),
        ("ground-link@0.5", "its link was lost"),
        ("position@1", "does not know where it is"),
        ("Battery", "has a low battery"),
        ("heading", "does not face the way that it believes"),
    ],
)
def test_each_fault_ends_on_the_ground_and_is_reported(witness, fly, course, fault, message):
    status, output, error = fly("--fault", fault, course=course)
    assert status == 1
    assert message in error
    assert ", 0 collided" in output
    assert max(drone.airframe.highest_stop for drone in witness.drones) < 0.01
    witness.assert_down()
    assert least_gap_in_flight(loads(course), np.array(witness.path)) > 0


def test_a_stated_bias_widens_the_margins_and_a_course_that_then_does_not_fit_is_refused(fly):
    roomy = PAIR.replace("[-1.5, -1], max: [1.5, 1]", "[-3, -2], max: [3, 2]")
    status, _, error = fly("--fault", "bias", course=roomy)
    assert status == 0
    # The variance grows a little between fixes, and the log may sample it at either moment.
    assert 0.1 <= float(error.partition("allowing ")[2].split()[0]) <= 0.105
    narrow = PAIR.replace("[-1.5, -1], max: [1.5, 1]", "[-1.5, -0.55], max: [1.5, 0.55]")
    assert fly("--force", course=narrow)[0] == 0
    status, output, _ = fly("--force", "--fault", "bias", course=narrow)
    assert (status, output) == (1, "")


@pytest.mark.parametrize(
    "fault", ["jam", "heading@2", "battery@soon", "battery@-1", "position@nan"]
)
def test_a_fault_that_is_written_wrongly_is_bad_input(fly, fault):
    status, _, error = fly("--fault", fault)
    assert status == 2
    assert error.startswith("glas: fault: ")


def test_a_virtual_flight_is_judged_on_the_truth_and_a_real_one_says_that_it_is_not(witness, fly):
    def shift_unnoticed():  # into the wall, while landing
        witness.twin.hangar.positions[0, 1] += 0.8
        witness.drones[0].airframe.quadrotor.estimator.error = Vec(0, -0.8, 0)
        witness.drones[0].lose_positioning()

    witness.when(State.LAND, shift_unnoticed, after=0.3)
    status, output, _ = fly()
    assert status == 1
    assert "collided with the world's wall" in output
    estimated = glas.score(replace(glas.load_run("run.npz"), truth=None, violations=3))
    assert estimated.solved
    assert "judged on the drones' own estimates; 3 tracking violations" in str(estimated)
