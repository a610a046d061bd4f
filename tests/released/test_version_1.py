"""Files that version 1 of each format wrote still open, with the values that it read from them.

Commit 07214c0 wrote the files beside this one, but for the experiment, which it only ran. Never
write them again: a new version of a format gets new files.
"""

import csv
import itertools
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from judge import assert_solved
from recipes import TINY

import glas
from glas.evaluation.experiments.definition import read_experiment
from glas.evaluation.experiments.expansion import Expansion
from glas.learning.demonstrations import load_samples
from glas.learning.samples import features

HERE = Path(__file__).parent
SHIPPED, TUNED = "33e84e9fe140", "89027441acb2"  # the digests of that commit's policy, and of ours
STARTS, GOALS = [[1.2, 1.4], [2.8, 1.5]], [[2.8, 1.5], [1.2, 1.4]]
SETTINGS = {
    "radius": 0.12,
    "max_speed": 0.6,
    "max_acceleration": 2,
    "downwash": 2,
    "goal_tolerance": 0.2,
    "time_limit": 30,
    "height": 0.5,
    "dynamics": "double",
    "map": "known",
    "position_noise": 0.002,
    "delay": 0.05,
    "packet_loss": 0.1,
    "risk": 1e-6,
    "wind": 0.05,
    "asynchronous": True,
    "failures": {1: 25},
}


def assert_is_the_yard(scenario):
    assert (scenario.name, scenario.robot_names) == ("yard", ("ant", "bee"))
    assert (scenario.low.tolist(), scenario.high.tolist()) == ([0, 0], [4, 3])
    assert [(each.type, each.center, each.size, each.angle) for each in scenario.obstacles] == [
        ("box", (2, 0.4), (0.6, 0.4), 0.3),
        ("sphere", (3.5, 2.6), (0.2,), 0),
        ("cylinder", (0.4, 2.6), (0.1,), 0),
    ]
    assert (scenario.starts.tolist(), scenario.goals.tolist()) == (STARTS, GOALS)
    assert [stops.tolist() for stops in scenario.stops] == [[[2, 2.1]], []]
    assert scenario.bodies == (glas.Body(path=((0.3, 0.3), (0.9, 0.3)), max_speed=0.2, radius=0.2),)
    assert {name: getattr(scenario.settings, name) for name in SETTINGS} == SETTINGS


def assert_close(actual, expected, tolerance=1e-6):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)


def test_the_scenario_keeps_every_field_and_is_solved():
    assert_is_the_yard(scenario := glas.load(HERE / "scenario.yaml"))
    assert_close(scenario.route_lengths, [2.063014, 1.603122], 1e-5)
    assert glas.assess(scenario).solved


def test_the_run_keeps_its_states_its_trace_and_its_score():
    run = glas.load_run(HERE / "run.npz")
    assert_is_the_yard(run.scenario)
    assert (run.controller, run.policy, run.seed, run.overruled) == ("glas", SHIPPED, 3, 11)
    assert (run.motion.dynamics, run.motion.dt) == ("double", 0.05)
    assert_close(run.time, 0.05 * np.arange(125))
    assert_close(run.position[20], [(1.355617, 1.537211), (2.608516, 1.489358)])
    assert_close(run.position[-1], [(2.799278, 1.499663), (1.200112, 1.402951)])
    assert_close(run.velocity[8], [(0.062032, 0.051082), (-0.027660, 0.000590)])
    stages = [(0.4092, 0.3596), (0.4204, 0.3655), (0.4111, 0.3577), (0.4111, 0.3577)]
    assert_close(run.trace.stages[20, 0].astype(float), stages, 1e-4)
    assert run.trace.heard[20].tolist() == [[1, -1, -1, -1, -1, -1], [0, -1, -1, -1, -1, -1]]
    result = glas.score(run)
    assert (result.success, result.solved) == (1, True)
    assert_close(result.arrival, [4.2, 3.3])
    assert result.figures()["effort"] == pytest.approx(0.286541)


def test_the_flight_keeps_its_states_and_its_score():
    run = glas.load_run(HERE / "flight.npz")
    assert (run.controller, run.policy, run.motion.dynamics) == ("crazyflie", SHIPPED, "quadrotor")
    assert (run.scenario.robot_names, run.scenario.goals.tolist()) == (("cf1", "cf2"), GOALS)
    assert (run.trace, run.truth, run.violations) == (None, None, 0)
    assert_close(run.time, 0.1 * np.arange(52))
    assert_close(run.position[20], [(1.961410, 1.273640), (2.036655, 1.679354)])
    assert_close(run.velocity[8], [(0.410973, 0.007586), (-0.438684, 0.058751)])
    result = glas.score(run)
    assert result.solved
    assert_close(result.arrival, [3.4, 3.5])
    assert result.stretch == pytest.approx(1.474885)


def test_the_flight_is_still_known_for_a_record(cli):
    shutil.copy(HERE / "flight.npz", ".")
    status, _, err = cli("run", "lab", "--out", "flight.npz")
    assert (status, "is the record of a flight" in err) == (2, True)


@pytest.mark.parametrize("name", ["run", "flight", "demonstration"])
def test_each_run_file_is_viewed(cli, name):
    status, out, _ = cli("view", HERE / f"{name}.npz", "--plot", "page.html")
    assert (status, "2 of 2 robots arrived" in out) == (0, True)
    assert Path("page.html").read_text("utf-8").startswith("<!doctype html>")


def test_the_demonstration_is_cut_anew_from_the_plan_that_it_stored():
    arrays = features(load_samples([HERE / "demonstration.npz"], 1000))
    with np.load(HERE / "demonstration.npz") as stored:
        assert {f"observation_{name}" for name in arrays if name != "headway"} <= set(stored)
        assert abs(len(arrays["own"]) - len(stored["observation_own"])) <= 2
        # Both robots begin at rest, where the changes to the barrier since then have no say.
        for name in ("frame", "guide", "gain", "obstacles", "neighbor_weights"):
            assert_close(arrays[name][:2], stored[f"observation_{name}"][:2], 2e-3)
        assert_close(arrays["command"][:2], stored["observation_command"][:2], 0.3)


def test_the_demonstration_is_imitated(cli, monkeypatch):
    monkeypatch.setattr("glas.cli.train.HELD_OUT", 3)
    Path("demos").mkdir()
    shutil.copy(HERE / "demonstration.npz", "demos")
    Path("tiny.json").write_text(json.dumps(TINY))
    assert (
        cli(
            *[
                "train",
                "--demos",
                "demos",
                "--stage",
                "imitation",
                "--config",
                "tiny.json",
                "--jobs",
                "1",
            ]
        )[0]
        == 0
    )
    assert glas.load_policy("policy.safetensors").tensors["head.weight"].any()


def test_the_policy_keeps_its_digest_and_recipe_and_solves_a_course():
    policy = glas.load_policy(HERE / "policy.safetensors")
    assert (policy.digest, policy.seed, policy.recipe["start"]) == (TUNED, 5, SHIPPED)
    assert policy.recipe["reinforcement"]["decisions"] == 300
    assert_solved(run := glas.simulate(glas.load("lab"), policy))
    assert run.policy == TUNED


def test_the_experiment_has_the_same_cases():
    cases = Expansion(read_experiment(HERE / "experiment.yaml")).cases()
    assert [
        (
            (case.spec.name, case.spec.policy_digest, case.motion.dynamics),
            (case.set, case.robots),
            case.disturbance,
            case.seed,
        )
        for case in cases
    ] == list(
        itertools.product(
            [("guide", "", "double"), ("ours", TUNED, "single")],
            [("woods", 2), ("woods", 3), ("yard", 2)],
            ["exact", "radio"],
            [3, 4],
        )
    )
    assert cases[0].replay == (
        "glas scenario forest --robots 2 --size 4 --density 0.2 --time-limit 40.0 --seed 3 "
        "--out replay.yaml && glas run replay.yaml --controller guide --dynamics double "
        "--dt 0.04 --seed 3"
    )
    assert_close(cases[0].recipe.build().starts, [(3.63, 1.298), (3.742, 2.722)])
    last = cases[-1].recipe.build().settings
    assert (last.time_limit, last.goal_tolerance, last.delay) == (40, 0.25, 0.1)


def test_the_experiment_is_still_solved(cli, monkeypatch):
    monkeypatch.setattr("glas.evaluation.experiments.report.MAX_CHARTS", 0)
    assert cli("eval", HERE / "experiment.yaml", "--out", "out", "--jobs", "1")[0] == 0
    rows = csv.DictReader(Path("out/results.csv").read_text("utf-8").splitlines())
    assert [float(row["success"]) for row in rows] == [1] * 24
