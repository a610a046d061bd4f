"""Timed intent in tight places, and taking the long way."""

import numpy as np
import pytest
from judge import assert_solved
from worlds import POCKET, alcove, crossing, dead_end, make, parameters

import glas
from glas.onboard.comms.intent import Intent, announce_intent, read_intent
from glas.onboard.comms.message import STEPS, Message
from glas.portable import Vec
from glas.world.obstacles import box_between

DOOR = [box_between((2, 0), (2.5, 1.75)), box_between((2, 2.25), (2.5, 4))]
PUZZLES = {
    "head on": make((4, 2), [(1, 1), (3, 1)], [(3, 1), (1, 1)]),
    "bay in the middle": alcove(2.75),
    "bay near one end": alcove(4.5),
    "dead end, wrong order": dead_end([(3.3, 2), (2.2, 2), (1, 2)], POCKET),
    "dead end, reversed inside": dead_end(POCKET[::-1], POCKET),
    "swap in a dead end with room to spare": dead_end(POCKET[:2], POCKET[1::-1]),
    "crossing": crossing(),
    "parked in the door": make(
        (5, 4), [(1, 1), (4, 3), (2.25, 2)], [(4, 1), (1, 3), (2.25, 2)], DOOR
    ),
}


@pytest.mark.parametrize("dynamics", ["single", "double"])
@pytest.mark.parametrize("name", PUZZLES)
def test_robots_solve_puzzles(name, dynamics):
    for seed in range(3):
        assert_solved(glas.simulate(PUZZLES[name], dynamics=dynamics, seed=seed))


def test_a_parked_robot_makes_room_returns_and_stays_still():
    run = glas.simulate(make((6, 2), [(0.5, 1), (2.5, 1.02)], [(5.5, 1), (2.5, 1.02)]))
    leaning = np.linalg.norm(run.position[:, 1] - (2.5, 1.02), axis=1)
    assert 0.05 < leaning.max() < 0.2
    assert leaning[-1] < 1e-3
    assert abs(run.velocity[-1]).max() < 5e-3


@pytest.mark.parametrize(("planar", "unit"), [(True, 3 / 63), (False, 3 / 15)])
def test_a_message_gives_every_point_of_an_intent_to_half_a_count(planar, unit):
    settings, rng = parameters(), np.random.default_rng(0)
    settings.planar = planar
    for _ in range(20):
        points = np.cumsum(rng.uniform(-2.8, 2.8, (STEPS + 1, 3)) * [1, 1, not planar], axis=0)
        sent, heard = Intent(), Intent()
        sent.points[:] = [Vec(*point) for point in points * settings.radius]
        message = Message(position=sent.points[0])
        announce_intent(settings, sent, np.float32(0), sent.points[0], message)
        read_intent(settings, message, STEPS, heard)
        errors = np.array([point[:] for point in heard.points]) / settings.radius - points
        assert abs(errors).max() < 0.501 * unit


def test_a_robot_waits_beside_a_passage_that_another_is_coming_through():
    walls = [box_between((2, 0), (3.5, 1.25)), box_between((2, 1.75), (3.5, 3))]
    run = glas.simulate(make((6, 3), [(2.3, 1.5), (4.2, 1.5)], [(5.5, 1.5), (0.5, 1.5)], walls))
    assert_solved(run)
    first, second = run.position[:, 0, 0], run.position[:, 1, 0]
    assert second[first < 3.5].min() > 3.4  # it never went in, only to be backed out
    assert glas.score(run).arrival[0] < 1.15 * (3.2 - 0.2) / 0.5


def test_nearly_all_generated_puzzles_are_solved():
    puzzles = [glas.generate("puzzle", 2 + seed % 3, seed) for seed in range(150)]
    assert sum(glas.assess(puzzle).solved for puzzle in puzzles) >= 148


@pytest.mark.parametrize(("family", "most"), [("grid", 1.45), ("gridrooms", 1.8)])
def test_traffic_flows_on_a_grid_of_single_file_cells(family, most):
    courses = [glas.generate(family, 24, seed, 16, 0.2, time_limit=200) for seed in range(4)]
    scores = [glas.assess(course, dynamics="single") for course in courses]
    assert all(score.solved for score in scores)
    assert np.mean([score.stretch for score in scores]) < most


def test_opposite_flows_part_between_two_parallel_passages():
    """Both flows' shortest way is the lower passage."""
    spans = (0, 1), (1.45, 2.3), (2.75, 4)
    walls = [box_between((2.5, low), (4.5, high)) for low, high in spans]
    left = [(0.4 + 0.5 * (place // 2), 0.8 + 0.6 * (place % 2)) for place in range(6)]
    right = [(7 - x, y) for x, y in left]
    shares = []
    for seed in range(4):
        run = glas.simulate(make((7, 4), left + right, right + left, walls), seed=seed)
        assert_solved(run)
        midway = abs(run.position[..., 0] - 3.5).argmin(axis=0)
        upper = run.position[midway, np.arange(12), 1] > 2
        shares.append(abs(upper[:6].mean() - upper[6:].mean()))
    assert np.mean(shares) > 0.6


def test_two_files_keep_to_the_right_round_a_corner():
    """The lane is two robots wide, and both files' shortest routes hug its inner corner."""
    block = [box_between((0, 0.9), (5.1, 6))]
    east = [(0.3 + 0.5 * place, 0.45) for place in range(6)]
    south = [(5.55, 5.7 - 0.5 * place) for place in range(6)]
    run = glas.simulate(make((6, 6), east + south, south[::-1] + east[::-1], block))
    assert_solved(run)
    nearest = np.linalg.norm(run.position - (5.1, 0.9), axis=2).min(axis=0)
    assert np.median(nearest[:6]) > 0.45 > np.median(nearest[6:])  # the corner is on their left
    assert glas.score(run).stretch < 1.35


def two_ways(gap):
    """A wall with a gap [m] on the straight way, and a way round its far end."""
    return [box_between((3, 0), (3.5, 2 - gap / 2)), box_between((3, 2 + gap / 2), (3.5, 5))]


def test_robots_take_the_long_way_past_a_person_who_stands_in_a_passage():
    person = glas.Body(path=[(3.25, 2)], max_speed=0.3)
    starts, goals = [(1, 1.5), (1, 2.5)], [(6, 1.5), (6, 2.5)]
    run = glas.simulate(
        glas.Scenario((0, 0), (7, 6), two_ways(1.0), starts, goals, bodies=(person,))
    )
    assert glas.score(run).solved
    assert (run.position[..., 1].max(axis=0) > 5).all()


def test_a_robot_takes_the_long_way_past_more_halted_robots_than_it_can_remember():
    halted = [(3.25, 0.6 + 0.35 * place) for place in range(9)]
    failures = dict.fromkeys(range(1, 10), 0.0)
    course = make((7, 6), [(1, 2), *halted], [(6, 2), *halted], two_ways(3.2), failures=failures)
    run = glas.simulate(course)
    assert glas.score(run).succeeded[0]
    assert run.position[:, 0, 1].max() > 5


def test_a_robot_waits_for_a_passage_that_clears_sooner_than_the_long_way_would_take():
    walls = [box_between((3, 0), (3.5, 1.5)), box_between((3, 2.5), (3.5, 19))]
    person = glas.Body(path=[(3.1, 2), (3.4, 2), (3.1, 2), (6, 2), (6, 4)], max_speed=0.1)
    settings = glas.Settings(time_limit=80)
    course = glas.Scenario((0, 0), (7, 20), walls, [(1, 2)], [(4, 0.5)], settings, bodies=(person,))
    run = glas.simulate(course)
    assert glas.score(run).solved
    assert run.position[:, 0, 1].max() < 4


def test_a_robot_gets_round_a_person_who_stands_between_it_and_its_goal():
    person = glas.Body(path=[(3, 2)], max_speed=0.3, radius=0.5)
    assert glas.assess(
        glas.Scenario((0, 0), (6, 4), (), [(2, 2)], [(4.5, 2)], bodies=(person,))
    ).solved
