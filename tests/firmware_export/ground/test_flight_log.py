"""The log of a flight, against the virtual drones' true motion and against hand-made telemetry."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from fleets import PAIR, other_policy
from scipy.spatial.transform import Rotation

import glas
from firmware_export import Flight, FlightError, VirtualFleet
from firmware_export.ground import blocks
from firmware_export.ground.recording import assemble_log
from firmware_export.ground.series import Series
from firmware_export.ground.telemetry import Telemetry
from firmware_export.protocol import State
from glas.world.formats import loads

# Past the 32.767 m that 16 bits of millimeters hold
FAR_PAIR = """
environment: {min: [31, -1], max: [34.4, 1]}
settings: {height: 0.5, positioning: mocap}
robots:
- {start: [32, 0.1], goal: [33.4, 0.1]}
- {start: [33.4, -0.1], goal: [32, -0.1]}
"""


@pytest.fixture(scope="module")
def flown(tmp_path_factory):
    """A saved flight under motion capture, in which one drone faces +y; and the drones' masses."""
    scenario, path = loads(FAR_PAIR), tmp_path_factory.mktemp("log") / "flight.npz"
    with VirtualFleet.for_course(scenario) as twin:
        twin.hangar.drones[1].turn(np.pi / 2)
        with Flight(scenario, twin.fleet, positions=twin.positions) as flight:
            flight.take_off()
            flight.navigate()
            assert flight.settle()
        masses = [drone.airframe.quadrotor.mass for drone in twin.hangar.drones]
    flight.run().save(path)
    return glas.load_run(path), np.array(masses)


def during_the_trial(run):
    return (run.log.time > 0.2) & (run.log.time < run.time[-1])


def test_the_log_reaches_from_ground_to_ground_on_the_run_s_clock(flown):
    run, _ = flown
    log = run.log
    np.testing.assert_allclose(np.diff(log.time), 0.02)
    assert (log.state[[0, -2]] == State.IDLE).all()
    assert (log.thrust[[0, -2]] == 0).all()
    assert np.isnan(log.reference[[0, -2]]).all()
    assert (log.state[during_the_trial(run)] == State.NAVIGATE).all()
    zero = np.flatnonzero(log.time == 0)[0]
    np.testing.assert_allclose(log.position[zero::5, :, :2][: len(run.time)], run.position)
    truth = run.truth.at(log.time)
    assert abs(log.truth - truth).max() < 0.02
    assert abs(log.position - truth)[:-1].max() < 0.04
    np.testing.assert_allclose(log.battery[0], 4.1, atol=0.002)
    assert 0 < log.variance[zero].max() < 1e-3


def test_the_reference_is_where_the_drone_should_be_at_that_very_time(flown):
    run, _ = flown
    log, trial = run.log, during_the_trial(run)
    np.testing.assert_allclose(log.reference[trial, :, 2], 0.5, atol=0.03)
    # The setpoint is for an estimate that is 15 ms old. A tick's delay would show as 2 cm.
    ahead = log.setpoint_position + 0.015 * log.setpoint_velocity
    assert abs(log.reference - ahead)[trial].max() < 0.004
    assert abs(log.setpoint_velocity[trial]).max() > 0.35
    assert 0.002 < abs(log.position - log.reference)[trial].max() < 0.06


def test_attitude_accelerometer_and_thrust_explain_the_true_motion(flown):
    run, masses = flown
    log, trial = run.log, during_the_trial(run)
    step = 0.1
    before, now, after = (run.truth.at(log.time[trial] + shift) for shift in (-step, 0, step))
    force = (before - 2 * now + after) / step**2 + (0, 0, 9.81)
    assert abs(force[..., 0]).max() > 0.7
    for drone, yaw in enumerate((0, 90)):
        attitude = Rotation.from_quat(log.attitude[trial, drone])
        np.testing.assert_allclose(attitude.as_euler("ZYX", degrees=True)[:, 0], yaw, atol=2)
        error = attitude.apply(log.acceleration[trial, drone]) - force[:, drone]
        assert 0.1 < np.sqrt((error**2).mean()) < 0.27  # its noise is 0.2
    np.testing.assert_allclose(log.thrust[trial].mean(axis=0), masses * 9.81 / 0.48, rtol=0.02)


def test_the_share_of_packets_heard_gives_the_radio_s_loss(flown):
    log = flown[0].log
    assert 1 - np.nanmean(log.heard) == pytest.approx(0.1, abs=0.04)


def test_a_saved_flight_gives_its_rehearsal_again(cli, fly):
    rehearsed = fly()[2].partition("rehearsed ")[2].splitlines()[0]
    options = "--rehearsal", "--charts", "--from", -99, "--save-rehearsal", "again.npz"
    assert cli("view", "run.npz", *options, "--plot", "both.svg")[0] == 0
    assert str(glas.score(glas.load_run("again.npz"))) == rehearsed
    assert all(text in Path("both.svg").read_text("utf-8") for text in ("rehearsal: 2", "tracking"))
    with pytest.raises(glas.InputError, match="name its file in --policy"):
        glas.rehearsal_of(glas.load_run("run.npz"), other_policy())


def test_gaps_stay_empty_and_counters_and_quaternions_wrap():
    telemetry = Telemetry()
    for tenth in (*range(10), *range(20, 31)):
        # Yaws of 89 and 91 degrees clockwise, which are sent with opposite signs of w
        quaternion = (3 << 30 | 1 << 9 | 507, 2 << 30 | 1 << 9 | 507)[tenth % 2]
        values = {"stateEstimateZ.x": 100 * tenth, blocks.ATTITUDE: quaternion}
        values |= {blocks.THRUST: np.inf, blocks.PACKETS: (65_530 + tenth) % 2**16}
        for block in blocks.BLOCKS:
            telemetry.receive(block, tenth / 10, 100 * tenth, dict.fromkeys(block, 0) | values)
    unseen = Series(np.empty(0), np.empty((0, 3)))
    log = assemble_log([telemetry] * 2, [unseen] * 2, 0.05, 0.0, 0.0)
    gap = (log.time > 0.901) & (log.time < 1.999)
    np.testing.assert_allclose(log.position[:, 0, 0], np.where(gap, np.nan, log.time))
    assert np.isnan(log.state[gap]).all()
    assert np.isnan(log.truth).all()
    assert (log.thrust[~gap] == 1).all()
    np.testing.assert_allclose(log.heard[:17], 0.5)  # 10 of 20 packets a second
    np.testing.assert_allclose(log.attitude[1, 0], np.sqrt(0.5) * np.r_[0, 0, -1, 1], atol=1e-3)


def test_a_reference_that_is_reported_slowly_keeps_its_curve():
    time, times = np.arange(0, 2.1, 0.25), np.linspace(0.3, 1.7, 30)
    curve = Series(time, (time[:, None] - 0.9) ** 2).cubic(times)
    np.testing.assert_allclose(curve[:, 0], (times - 0.9) ** 2, atol=1e-9)


def test_a_log_that_does_not_match_its_run_is_refused(flown, tmp_path):
    run, _ = flown
    replace(run, log=run.log._replace(thrust=run.log.thrust[:, :1])).save(tmp_path / "bad.npz")
    with pytest.raises(glas.InputError, match=r"log_thrust must be of shape \(\d+, 2\)"):
        glas.load_run(tmp_path / "bad.npz")


def test_a_world_too_wide_for_the_logs_is_refused():
    scenario = loads(PAIR.replace("max: [1.5, 1]", "max: [70, 1]"))
    refusal = pytest.raises(FlightError, match=r"71\.5 m across, and drones log 65 m")
    with VirtualFleet.for_course(scenario) as twin, refusal:
        Flight(scenario, twin.fleet).__enter__()
