"""Calibration from logs whose physics is written down here, and owes nothing to the model's."""

import json

import numpy as np
import pytest
import torch
from scipy import signal
from scipy.spatial.transform import Rotation

import glas
from firmware_export.check import check
from glas.calibration.conformal import conformal_bound
from glas.calibration.fit import calibrate, load_tracks
from glas.calibration.logs import load_log
from glas.calibration.network import Situations
from glas.calibration.report import assess
from glas.cli import invoke
from glas.control.motion import Motion
from glas.errors import InputError
from glas.learning.recipe import make_recipe
from glas.portable import Vec
from glas.vehicles.quadrotor.residual import Wakes, add_wake, residual_of, residual_push
from glas.world.vehicle import load_vehicle

DRAG, LAG, LATENESS, NOISE = 0.55, 0.06, 0.03, 0.004
PERIOD = 0.02


def wake(offset):
    """Upward [m/s^2], from a drone at an offset."""
    aside, depth = np.hypot(offset[..., 0], offset[..., 1]), offset[..., 2]
    return -3 * (depth > 0) / (1 + depth) / (1 + (aside / 0.12) ** 4)


def table(seed, duration=100):
    """Return the columns of a log of two drones that wander, one above the other."""
    rng, time = np.random.default_rng(seed), np.arange(0, duration, PERIOD)
    rates, phases = rng.uniform(0.5, 1.3, (2, 3)), rng.uniform(0, 6, (2, 3))
    angles, sizes = (
        time[:, None, None] * rates + phases,
        np.array([(0.45, 0.45, 0.35), (0.1, 0.1, 0.1)]),
    )
    position = sizes * np.sin(angles) + [(0, 0, 0.55), (0, 0, 1.45)]
    velocity = sizes * rates * np.cos(angles)
    turn = Rotation.from_euler("zx", (1.0, 0.1))
    command = (
        0.6 + 0.04 * np.sin(3 * time)[:, None] + 0.03 * np.sin(7 * time[:, None] + phases[:, 0])
    )
    thrust = (
        signal.lsim(([1], [LAG, 1]), command[:, 0] - 0.6, time)[1],
        signal.lsim(([1], [LAG, 1]), command[:, 1] - 0.6, time)[1],
    )
    body = (velocity @ turn.as_matrix()) * (-DRAG, -DRAG, -0.2)
    body[..., 2] += 9.81 * (1 + np.column_stack(thrust) / 0.6)
    up = wake(position[:, ::-1] - position) + 0.01 / position[..., 2] ** 2
    body += up[..., None] * turn.inv().apply((0, 0, 1)) + rng.normal(0, 0.05, body.shape)
    estimate = position - LATENESS * velocity + rng.normal(0, NOISE, body.shape)
    vectors = {"position": estimate, "velocity": velocity, "acceleration": body, "truth": position}
    columns = {
        "time": np.c_[time, time],
        "robot": np.tile([0, 1], (len(time), 1)),
        "thrust": command,
    }
    columns |= {
        f"{name}_{axis}": values[..., at]
        for name, values in vectors.items()
        for at, axis in enumerate("xyz")
    }
    columns |= {
        f"attitude_{axis}": np.full(command.shape, part)
        for axis, part in zip("xyzw", turn.as_quat(), strict=True)
    }
    return {name: values.ravel() for name, values in columns.items()}


def write(path, columns):
    np.savetxt(
        path,
        np.column_stack(list(columns.values())),
        "%.6g",
        ",",
        header=",".join(columns),
        comments="",
    )
    return path


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    paths = [write(folder / f"{seed}.csv", table(seed)) for seed in range(3)]
    torch.set_num_threads(1)
    calibration = calibrate(load_tracks(paths[:2]), steps=700)
    calibration.vehicle.save(folder / "mine.safetensors")
    return calibration, load_tracks(paths[2:]), folder / "mine.safetensors"


def test_the_airframe_and_the_estimator_are_found(fitted):
    vehicle = fitted[0].vehicle
    assert vehicle.drag == pytest.approx(DRAG, rel=0.05)
    assert vehicle.motor_lag == pytest.approx(LAG, rel=0.2)
    assert vehicle.mass == pytest.approx(4 * 0.12 * 0.6 / 9.81, rel=0.02)
    assert vehicle.estimator_lag == pytest.approx(LATENESS, rel=0.05)
    assert vehicle.position_noise == pytest.approx(NOISE, rel=0.05)
    assert 0.4 < vehicle.min_gap < 0.7
    assert vehicle.packet_loss is None


def test_the_residual_predicts_a_flight_that_it_never_saw(fitted):
    report = assess(*fitted[:2])
    errors = report["acceleration_error"]
    assert errors["airframe, residual"][3] < 0.25 * errors["airframe"][3]
    assert report["estimation_covered"] >= report["share"]
    assert set(report["undetermined"]) == {"packet_loss", "loss_burst"}


def test_the_network_on_board_is_the_one_that_was_trained_and_its_slope_is_bounded(fitted):
    calibration, (track, _), path = fitted
    asked = Situations.of(track, track.log.position).pick(np.arange(0, 5000, 25))
    residual, onboard = residual_of(load_vehicle(path)), []
    for height, velocity, offsets, closing in zip(*(part.numpy() for part in asked), strict=True):
        wakes = Wakes()
        for offset, relative in zip(offsets, closing, strict=True):
            add_wake(residual, Vec(*offset), Vec(*relative), wakes)
        onboard.append(residual_push(residual, height, Vec(*velocity), wakes)[:])
    np.testing.assert_allclose(onboard, calibration.network(asked).detach(), atol=1e-4)

    assert calibration.loop_gain < 1
    bound = calibration.network.loop_gain(np.array([(0, 0), (1, 0)]))  # per metre of height alone
    raised = asked._replace(
        height=asked.height + 0.01,
        offsets=asked.offsets - 0.01 * (asked.offsets[..., 2:] > 0) * torch.tensor([0, 0, 1]),
    )
    slopes = (calibration.network(raised) - calibration.network(asked))[:, 2].abs() / 0.01
    assert 0.5 < slopes.max() <= bound


def test_a_conformal_bound_needs_enough_scores_and_covers_its_share():
    assert conformal_bound(range(18)) is None
    assert conformal_bound(range(19)) == 18
    scores = np.random.default_rng(0).exponential(size=(2000, 40))
    covered = np.mean([row[0] <= conformal_bound(row[1:]) for row in scores])
    assert covered == pytest.approx(0.95, abs=0.015)


def passes(vehicle, **settings):
    """One drone crosses under another."""
    starts, goals = [(0.5, 1.5, 0.55), (1.5, 1.5, 1.85)], [(2.5, 1.5, 0.55), (1.5, 1.5, 1.85)]
    settings = glas.Settings(
        preset="lab", vehicle=vehicle, radius=0.07, goal_tolerance=0.06, **settings
    )
    return glas.Scenario((0, 0, 0), (3, 3, 2.4), (), starts, goals, settings)


def test_margins_drop_the_sag_only_within_what_the_logs_cover(fitted):
    path, motion = fitted[2], Motion("quadrotor")
    usual, learned = (motion.parameters(passes(vehicle)) for vehicle in (None, path))
    assert usual.margins.sag > 0.03
    assert (learned.margins.sag, learned.tracking.cancels) == (0, True)
    faster = motion.parameters(passes(path, max_speed=1.5))
    assert not faster.tracking.cancels
    assert (
        faster.margins.clearance >= motion.parameters(passes(None, max_speed=1.5)).margins.clearance
    )
    unseen = load_vehicle(path).model_copy(update={"min_gap": 2.0})
    assert motion.parameters(passes(unseen)).margins.sag > 0.03


def test_the_tracker_cancels_a_wake(fitted):
    vehicle = load_vehicle(fitted[2])
    uncancelled = vehicle.model_copy(update={"upright_error": None})

    def worst_dip(vehicle):
        run = glas.simulate(passes(vehicle), "guide")
        assert glas.score(run).solved
        return 0.55 - run.position[:, 0, 2].min()

    assert worst_dip(vehicle) < 0.5 * worst_dip(uncancelled)


def test_a_run_keeps_its_vehicle_and_a_scenario_finds_one_beside_it(fitted, tmp_path):
    path = tmp_path / "mine.safetensors"
    path.write_bytes(fitted[2].read_bytes())
    course = "environment: {min: [0, 0], max: [3, 3]}\nrobots: [{start: [1, 1], goal: [2, 2]}]\n"
    (tmp_path / "room.yaml").write_text(course + "settings: {vehicle: mine.safetensors}")
    run = glas.simulate(glas.load(tmp_path / "room.yaml"))
    run.save(tmp_path / "run.npz")
    path.unlink()
    again = glas.load_run(tmp_path / "run.npz")
    assert again.motion.dynamics == "quadrotor"
    np.testing.assert_array_equal(glas.simulate(again.scenario).position, run.position)


@pytest.mark.parametrize("source", [{"courses": ["lab"]}, {"families": ["forest"]}])
def test_training_flies_the_vehicle_but_the_expert_plans_without_it(fitted, source):
    recipe = make_recipe(source | {"vehicle": str(fitted[2])})
    flown, motion = recipe.curriculum(ideal=False).draw(0, 1)
    assert (flown.settings.vehicle.drag, motion.dynamics) == (fitted[0].vehicle.drag, "quadrotor")
    assert flown.settings.delay > 0
    assert not recipe.curriculum().draw(0, 1)[0].settings.disturbances


def test_the_exported_tick_cancels_alike_and_stays_within_budget(fitted):
    report = check(passes(fitted[2]), ticks=100)
    assert report.passed, str(report)


def test_a_vehicle_raises_stated_bounds_and_never_lowers_them(fitted):
    vehicle = load_vehicle(fitted[2]).model_copy(update={"packet_loss": 0.3})
    assert passes(vehicle).settings.packet_loss == 0.3
    assert passes(vehicle, packet_loss=0.5).settings.packet_loss == 0.5


def test_a_log_reads_alike_as_a_spreadsheet_saves_it(tmp_path):
    text = write(tmp_path / "clean.csv", table(0, 1)).read_text()
    saved = text.upper().replace(",", "; ").replace(".", ",").replace("\n", "\r\n\r\n")
    (tmp_path / "saved.csv").write_bytes(saved.encode("utf-8-sig"))
    clean, other = load_log(tmp_path / "clean.csv"), load_log(tmp_path / "saved.csv")
    np.testing.assert_equal(other[1:], clean[1:])


def test_a_stretch_that_a_logger_filled_in_is_left_out(tmp_path):
    columns = table(0, 10)
    for axis in "xyz":
        values = columns[f"acceleration_{axis}"]
        values[400:600] = np.linspace(values[400], values[600], 200)
    track = load_tracks([write(tmp_path / "log.csv", columns)])[0]
    assert not track.usable[205:295].any()
    assert track.usable[20:180].all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda columns: columns.pop("thrust"), "log.csv: motors: is missing; add the columns"),
        (lambda columns: columns["time"].fill(1), "log.csv: time: must rise"),
        (lambda columns: columns["thrust"].fill(40000), "check its units"),
        (
            lambda columns: [
                np.negative(columns[f"velocity_{a}"], columns[f"velocity_{a}"]) for a in "xy"
            ],
            "check their axes",
        ),
    ],
)
def test_a_bad_log_gets_one_line(change, message, tmp_path, capsys):
    change(columns := table(0, 20))
    log, out = write(tmp_path / "log.csv", columns), tmp_path / "mine.safetensors"
    assert invoke(["calibrate", str(log), "--out", str(out)]) == 2
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert not out.exists()


def test_a_policy_is_no_vehicle(tmp_path):
    glas.load_policy().save(tmp_path / "policy.safetensors")
    with pytest.raises(InputError, match="is not a vehicle file"):
        glas.load("lab", vehicle=tmp_path / "policy.safetensors")


def test_the_command_writes_a_vehicle_and_a_picture_and_says_what_is_undetermined(tmp_path, capsys):
    logs = [str(write(tmp_path / f"{seed}.csv", table(seed, 15))) for seed in range(2)]
    out = tmp_path / "mine.safetensors"
    assert invoke(["calibrate", *logs, "--holdout", logs[1], "--out", str(out), "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["fitted_time"] == pytest.approx(30, abs=1)
    assert {"level_error", "upright_error"} <= set(report["undetermined"])
    assert load_vehicle(out).drag == report["vehicle"]["drag"]
    assert out.with_suffix(".png").read_bytes().startswith(b"\x89PNG")
