"""The shipped policy, and policy files."""

import numpy as np
import pytest
from judge import assert_solved
from worlds import make

import glas
from glas.onboard.coordination.constants import RANGES
from glas.onboard.policy.storage import Policy
from glas.world.formats import named_courses
from glas.world.generators import FLOOR_PLANS


def test_policy_files_keep_everything_and_refuse_bad_weights(tmp_path):
    policy, path = glas.load_policy(), tmp_path / "policy.safetensors"
    policy.save(path)
    again = glas.load_policy(path)
    assert (again.digest, again.recipe, again.seed) == (policy.digest, policy.recipe, policy.seed)
    for bias, message in ((np.full(3, np.nan, "f"), "not finite"), (np.zeros(4, "f"), "shape")):
        Policy(policy.tensors | {"head.bias": bias}, {}, 0).save(path)
        with pytest.raises(glas.InputError, match=f"head.bias .*{message}"):
            glas.load_policy(path)


def test_a_policy_file_with_a_constant_out_of_range_is_refused(tmp_path):
    policy, path = glas.load_policy(), tmp_path / "policy.safetensors"
    constants = policy.tensors["coordination"].copy()
    constants[0] = 9
    Policy(policy.tensors | {"coordination": constants}, {}, 0).save(path)
    with pytest.raises(glas.InputError, match="coordination: step must be from"):
        glas.load_policy(path)


def test_the_tick_reads_each_constant_under_its_own_name():
    policy = glas.load_policy()
    read = policy.weights()[0].coordination
    assert [getattr(read, name) for name in RANGES] == policy.tensors["coordination"].tolist()


def test_robots_use_height_to_pass():
    ends = [(0.5, 0.2, 1.5), (4.5, 0.2, 1.5)]
    run = glas.simulate(make((5, 0.4, 3), ends, ends[::-1]))
    assert glas.score(run).solved
    assert np.ptp(run.position[..., 2], axis=1).max() > 0.55


@pytest.mark.parametrize("name", named_courses())
def test_the_shipped_policy_solves_the_named_courses(name):
    assert_solved(glas.simulate(glas.load(name)))


@pytest.mark.parametrize("family", sorted(FLOOR_PLANS))
def test_one_policy_serves_any_size_and_speed(family):
    settings = {"radius": 0.05, "max_speed": 0.3, "max_acceleration": 4, "goal_tolerance": 0.07}
    assert_solved(glas.simulate(glas.generate(family, 12, **settings), dt=0.03))


def test_the_network_beats_the_guide():
    forests = [glas.generate("forest", 32, seed, density=0.2) for seed in range(6)]
    delays = {
        controller: np.mean(
            [glas.score(glas.simulate(each, controller)).stretch - 1 for each in forests]
        )
        for controller in ("glas", "guide")
    }
    assert delays["glas"] < 0.8 * delays["guide"]
