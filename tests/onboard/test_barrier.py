"""The barrier keeps robots apart whatever they propose."""

import numpy as np
import pytest
from judge import assert_safe
from swarms import steer, steered, velocities
from worlds import make, random_world

import glas
from glas.control.motion import Motion
from glas.onboard.policy.storage import SHAPES, Policy


def ram(swarm, rng):
    offsets = swarm.position - swarm.position[:, None]
    distances = np.linalg.norm(offsets, axis=2) + np.diag(np.full(len(offsets), np.inf))
    return 1e3 * offsets[np.arange(len(offsets)), distances.argmin(axis=1)]


def crush(swarm, rng):
    return 1e3 * (swarm.position[0] - swarm.position - 1e-3)


def wander(swarm, rng):
    return rng.normal(size=swarm.position.shape) * 10.0 ** rng.integers(-3, 4)


def garbage(swarm, rng):
    proposals = ram(swarm, rng)
    spoiled = rng.random(proposals.shape) < 0.1
    proposals[spoiled] = rng.choice([np.nan, np.inf, -np.inf, 1e30, 1e-40], spoiled.sum())
    return proposals


def fly(scenario, motion, proposer, steps, rng=None):
    swarm, dimensions = steered(scenario, motion), scenario.dimensions
    states = [(swarm.position.copy(), velocities(swarm).copy())]
    for _ in range(steps):
        steer(swarm, proposer(swarm, rng)[:, :dimensions])
        states.append((swarm.position.copy(), velocities(swarm).copy()))
    return np.array(states).swapaxes(0, 1)[..., :dimensions]


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.parametrize("proposer", [ram, crush, wander, garbage])
def test_nothing_touches_and_no_limit_is_broken(proposer, seed):
    rng = np.random.default_rng(seed)
    radius, dt = 10 ** rng.uniform(-2, 0), 10 ** rng.uniform(-3, np.log10(0.2))
    speed = min(radius / dt * 10 ** rng.uniform(-1.3, 1.3), 100)  # up to 20 radii a step
    acceleration = np.clip(speed**2 / radius / 10 ** rng.uniform(-2, 2.3), 1e-3, 1e4)
    if speed**2 / acceleration > 200 * radius:
        speed = (199 * radius * acceleration) ** 0.5
    settings = {"radius": radius, "max_speed": speed, "max_acceleration": acceleration}
    scenario = random_world(rng, 2 + seed % 2, 16, downwash=rng.uniform(1, 3), **settings)
    motion = Motion("single" if seed % 3 == 0 else "double", dt)
    position, velocity = fly(scenario, motion, proposer, 300, rng)
    assert_safe(scenario, motion.dynamics, dt, position, velocity, gap=0.03)
    assert np.linalg.norm(np.diff(position, axis=0), axis=2).sum() > radius


@pytest.mark.parametrize("origin", [0, 1490])  # float32 is at its coarsest at the limit
def test_robots_that_start_touching_are_never_ground_together(origin):
    starts = origin + 0.15 + 0.3 * np.indices((4, 4)).reshape(2, -1).T
    scenario = glas.Scenario(np.full(2, origin), np.full(2, origin + 2.0), (), starts, starts)
    position, velocity = fly(scenario, Motion(), crush, 2000)
    assert_safe(scenario, "double", 0.05, position, velocity, gap=-1e-4)


def test_head_on_robots_each_take_half_the_gap():
    scenario = make((4, 2), [(1, 1), (1.325, 1)], [(3, 1), (0.5, 1)])
    _, velocity = fly(scenario, Motion("single"), ram, 1)
    expected = ((0.325 - 0.3 - 0.005) / 2 - 0.0015) / 0.05  # less margin and cushion, in one step
    np.testing.assert_allclose(velocity[1], [(expected, 0), (-expected, 0)], atol=1e-3)


def test_a_safe_proposal_is_unchanged_and_a_nan_brakes():
    scenario = make((4, 4), [(2, 2)], [(3, 3)])
    proposals = iter([[(0.3, -0.2)], [(np.nan, 0.1)]])
    _, velocity = fly(scenario, Motion("single"), lambda *_: np.array(next(proposals)), 2)
    np.testing.assert_allclose(velocity[1:, 0], [(0.3, -0.2), (0, 0)], atol=1e-7)


@pytest.mark.parametrize("scale", [1, 1e3, np.nan])
def test_any_network_is_safe(scale):
    rng = np.random.default_rng(0)
    tensors = {name: (scale * rng.normal(size=shape)).astype("f") for name, shape in SHAPES.items()}
    scenario = glas.generate("forest", 48, size=6, time_limit=15)
    run = glas.simulate(scenario, Policy(glas.load_policy().tensors | tensors, {}, 0))
    assert_safe(scenario, "double", 0.05, run.position, run.velocity, gap=0.03)
