"""Short trainings from end to end."""

import numpy as np
import pytest
from recipes import TINY
from worlds import make

import glas
from glas.control.motion import Motion
from glas.learning.evolution import flight_cost
from glas.learning.recipe import make_recipe
from glas.learning.stage import TrainingContext
from glas.learning.training import train
from glas.onboard.coordination.constants import RANGES


def run_training(folder, stop_at=None, **changes):
    def report(task, share, remark):
        if (task, round(share, 2)) == stop_at:
            raise KeyboardInterrupt

    context = TrainingContext(make_recipe(TINY, changes), folder, None, "cpu", 1, report)
    return {
        result.name: result
        for result in train(context, None, lambda curriculum: lambda policy: 1.0)
    }


def test_training_is_seeded_learns_and_resumes(tmp_path):
    whole = run_training(tmp_path / "whole")
    assert len({result.policy.digest for result in whole.values()}) == 4
    assert not whole["reinforcement"].policy.tensors["head.weight"][2].any()  # nothing on heights
    assert whole["imitation"].log[-1]["loss"] < whole["imitation"].log[1]["loss"]
    for stop_at in (("imitation", 0.33), ("dagger", 0.5)):
        with pytest.raises(KeyboardInterrupt):
            run_training(tmp_path / "parts", stop_at)
    with pytest.raises(KeyboardInterrupt):
        run_training(tmp_path / "parts", ("evolution", 0.5))
    assert (
        run_training(tmp_path / "parts")["evolution"].policy.digest
        == whole["evolution"].policy.digest
    )
    with pytest.raises(KeyboardInterrupt):
        run_training(tmp_path / "parts", ("reinforcement", 0.33), reinforcement={"noise": 0.1})
    assert (
        len(run_training(tmp_path / "parts", reinforcement={"noise": 0.1})["reinforcement"].log)
        == 4
    )
    other = run_training(tmp_path / "whole", seed=1, stages=["imitation"])
    assert other["imitation"].policy.digest != whole["imitation"].policy.digest


def test_lifting_teaches_heights_and_changes_no_bit_in_the_plane(tmp_path):
    brief = {"rounds": 2, "decisions": 2000, "steps": 10, "keep_best": False}
    context = TrainingContext(
        make_recipe({"stages": ["lifting"], "lifting": brief}),
        tmp_path,
        None,
        "cpu",
        1,
        lambda *_: None,
    )
    before = glas.load_policy()
    (result,) = train(context, before, lambda curriculum: lambda policy: 1.0)
    for name, same in (("forest", True), ("window", False)):
        runs = [
            glas.simulate(glas.load(name, time_limit=5), policy)
            for policy in (before, result.policy)
        ]
        assert np.array_equal(runs[0].position, runs[1].position) == same


def test_evolution_descends_a_cost_in_both_the_weights_and_the_constants(tmp_path, monkeypatch):
    def slope(scenario, motion, policy, seed):
        return (
            -0.2 * np.log(policy.tensors["coordination"][place])
            - 2 * policy.tensors["head.bias"][0]
        )

    monkeypatch.setattr("glas.learning.evolution.flight_cost", slope)
    start, place = glas.load_policy(), list(RANGES).index("patience")
    options = {"rounds": 1, "steps": 40, "scenarios": 4, "learning_rate": 0.02}
    recipe = make_recipe({"stages": ["evolution"], "families": ["circle"], "evolution": options})
    context = TrainingContext(recipe, tmp_path, None, "cpu", 1, lambda *_: None)
    (result,) = train(context, start, lambda curriculum: lambda policy: 1.0)
    assert result.policy.tensors["coordination"][place] > 1.5 * start.tensors["coordination"][place]
    assert result.policy.tensors["head.bias"][0] > start.tensors["head.bias"][0] + 0.05


def test_a_flight_costs_the_logarithm_of_its_stretch_and_more_if_it_fails():
    motion, policy = Motion("single"), glas.load_policy()
    alone = make((6, 2), [(1, 1)], [(5, 1)])
    assert flight_cost(alone, motion, policy, 0) == pytest.approx(np.log(3.8 / 4), abs=0.02)
    ends = [(1, 0.25), (5, 0.25)]
    assert flight_cost(make((6, 0.5), ends, ends[::-1]), motion, policy, 0) > np.log(2.5) + 0.2
