import numpy as np
import pytest
from judge import assert_solved
from worlds import make

import glas
from glas.evaluation.metrics import totals
from glas.onboard.policy import Policy
from glas.sim.motion import Motion


def scripted(scenario, *paths):
    """A run through the given points, one second apart."""
    position = np.array(paths, float).swapaxes(0, 1)
    time = np.arange(len(position), dtype=float)
    return glas.Run(scenario, Motion("single"), "script", 0, time, position, 0 * position)


def test_metrics_worked_by_hand():
    starts, goals = [(1, 1), (1, 2), (1, 3)], [(2.2, 1), (2.2, 2), (2.2, 3)]
    scenario = make((4, 4), starts, goals, time_limit=10)
    prompt = [(1, 1), (1.5, 1), (2.1, 1), (2.2, 1), (2.2, 1)]
    overshoots = [(1, 2), (2.2, 2), (2.6, 2), (2.6, 2), (2.2, 2)]
    short = [(1, 3)] * 5
    result = glas.score(scripted(scenario, prompt, overshoots, short))
    assert result.arrival.tolist() == [2, 4, 10]
    assert (result.success, result.solved) == (2 / 3, False)
    assert result.stretch == pytest.approx(16 / 6)
    assert "robot 2 is at (1, 3), 1.20 m from its goal (2.2, 3)" in str(result)

    alone = glas.score(scripted(make((4, 4), starts[:1], goals[:1]), prompt))
    both = totals([result.figures(), alone.figures()])
    assert (both["success"], both["solved"]) == (3 / 4, 1 / 2)
    assert both["stretch"] == pytest.approx(18 / 8)


def test_a_planted_collision_fails_both_robots():
    ends = [(1, 1), (3, 1)]
    result = glas.score(scripted(make((4, 2), ends, ends[::-1]), ends, ends[::-1]))
    assert result.collided.all()
    assert result.success == 0


def test_a_seed_decides_a_run():
    scenario = glas.load("door")
    first, again, other = (glas.simulate(scenario, seed=seed).position for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert first.shape != other.shape or (first != other).any()


def test_a_run_stops_at_the_time_limit():
    run = glas.simulate(glas.load("lab", time_limit=1.02))
    assert run.time[-1] == pytest.approx(1.0)
    assert glas.score(run).success == 0


def test_a_saved_run_replays_alone(tmp_path):
    run = glas.simulate(glas.load("window", radius=0.1), dynamics="single", dt=0.1, seed=3)
    run.save(tmp_path / "run.npz")
    with np.load(tmp_path / "run.npz") as arrays:
        assert arrays["velocity"].shape == (len(arrays["time"]), 6, 3)
    again = glas.load_run(tmp_path / "run.npz")
    assert glas.score(again).figures() == glas.score(run).figures()


@pytest.mark.parametrize("content", [b"", b"PK\x03\x04 broken", "pickle", "foreign"])
def test_other_files_are_not_runs_or_policies(tmp_path, content):
    path = tmp_path / "file.npz"
    if isinstance(content, bytes):
        path.write_bytes(content)
    else:
        np.savez(path, header=np.array([{}], object) if content == "pickle" else 1)
    with pytest.raises(glas.InputError, match=r"file\.npz: is not a glas run"):
        glas.load_run(path)
    with pytest.raises(glas.InputError, match=r"file\.npz: is not a glas policy"):
        glas.load_policy(path)


def test_policy_files_keep_everything_and_refuse_bad_weights(tmp_path):
    policy, path = glas.load_policy(), tmp_path / "policy.safetensors"
    policy.save(path)
    again = glas.load_policy(path)
    assert (again.digest, again.recipe, again.seed) == (policy.digest, policy.recipe, policy.seed)
    for bias, message in ((np.full(3, np.nan, "f"), "not finite"), (np.zeros(4, "f"), "shape")):
        Policy(policy.tensors | {"head.bias": bias}, {}, 0).save(path)
        with pytest.raises(glas.InputError, match=f"head.bias .*{message}"):
            glas.load_policy(path)


def test_orca_needs_the_guide_to_get_round_a_wall():
    wall = glas.Obstacle(type="box", center=(3, 2), size=(0.4, 2.5))
    pole = glas.Obstacle(type="cylinder", center=(4.5, 3), size=(0.2,))
    scenario = make((6, 4), [(1, 2), (5, 2)], [(5, 2), (1, 2)], [wall, pole], time_limit=20)
    assert_solved(glas.simulate(scenario, "orca-guided"))
    unguided = glas.score(glas.simulate(scenario, "orca"))
    assert (unguided.success, unguided.collided.any()) == (0, False)


@pytest.mark.parametrize("dynamics", ["single", "double"])
def test_the_original_method_crosses_open_ground(dynamics):
    scenario = make((8, 8), [(2, 2), (6, 2.5)], [(6, 6), (2, 5)])
    assert_solved(glas.simulate(scenario, "original", dynamics=dynamics))
