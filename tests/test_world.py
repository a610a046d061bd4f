import math

import numpy as np
import pytest
from judge import distance_to, least_gap
from scipy import ndimage
from worlds import make, random_obstacle, random_world

import glas
from glas.portable import Vec, as_vec
from glas.world.contacts import FIRST_OBSTACLE, UNTOUCHED, WALL, find_contacts
from glas.world.generators import FAMILIES, reshuffle
from glas.world.geometry import offset_to_shape, ray_to_shape, segment_to_segment, segment_to_shape
from glas.world.obstacles import box_between, boxes_covering
from glas.world.route import route_lengths
from glas.world.scenario import spatial

SHARES = np.linspace(0, 1, 401)[:, None]


@pytest.mark.parametrize("dimensions", [2, 3])
def test_geometry_agrees_with_dense_sampling(dimensions):
    rng, excesses = np.random.default_rng(0), []
    for _ in range(200):
        obstacle = random_obstacle(rng, np.full(dimensions, 6.0), 0.5)
        shape, (start, end) = obstacle.shape(), rng.uniform(0, 6, (2, dimensions))
        distances = np.maximum(distance_to(obstacle, start + SHARES * (end - start)), 0)
        offset = offset_to_shape(shape, as_vec(obstacle.center - start))
        assert np.linalg.norm(offset) == pytest.approx(distances[0], abs=1e-5)
        if distances.min() > 0.1:
            shortest = segment_to_shape(shape, as_vec(start), as_vec(end - start))
            excesses.append(np.linalg.norm(shortest) / distances.min() - 1)
        if distances[0] > 0.31 and abs(distances.min() - 0.3) > 0.01:
            length = np.float32(np.linalg.norm(end - start))
            ray = as_vec(start), as_vec((end - start) / length), length, np.float32(0.3)
            expected = SHARES[(distances < 0.3).argmax(), 0] if distances.min() < 0.3 else 1
            assert ray_to_shape(shape, *ray) / length == pytest.approx(expected, abs=0.005)
    assert min(excesses) > -1e-3
    assert np.percentile(excesses, 90) < 1e-3
    assert max(excesses) < 0.1


def test_segment_distances_agree_with_dense_sampling():
    rng = np.random.default_rng(1)
    for case in range(100):
        span, other, other_span = rng.normal(size=(3, 3))
        other_span = [other_span, 0.7 * span, 0 * span][case % 3]  # skew, parallel, a point
        pairs = (other + SHARES * other_span)[:, None] - SHARES * span
        found = np.linalg.norm(segment_to_segment(Vec(*span), Vec(*other), Vec(*other_span)))
        assert found == pytest.approx(np.linalg.norm(pairs, axis=2).min(), abs=5e-3)


def test_route_round_a_disk_has_the_length_worked_by_hand():
    disk = glas.Obstacle(type="sphere", center=(5, 5), size=(1.85,))
    tangents, arc = 2 * math.sqrt(4**2 - 2**2), 2 * math.pi / 3
    length = make((10, 10), [(1, 5)], [(9, 5)], [disk]).route_lengths[0]
    assert tangents + arc <= length <= 1.003 * (tangents + arc)


@pytest.mark.parametrize("dimensions", [2, 3])
@pytest.mark.parametrize(("width", "passable"), [(0.33, True), (0.29, False)])
def test_a_slit_is_open_only_if_a_robot_fits(dimensions, width, passable):
    def cut(point):
        return tuple(point[:dimensions])

    walls = [
        box_between(cut((2, 0, 0)), cut((2.1, 1, 2))),
        box_between(cut((2, 1 + width, 0)), cut((2.1, 4, 2))),
    ]
    arguments = cut((4, 4, 2)), [cut((1, 3, 1))], [cut((3, 3, 1))], walls
    if passable:
        assert 4 < make(*arguments).route_lengths[0] < 4.7
    else:
        with pytest.raises(glas.InputError, match="cannot be reached"):
            make(*arguments)


@pytest.mark.parametrize("size", [12, 70])  # the larger is too big to link every pair of corners
def test_routes_exist_exactly_where_free_cells_connect(size):
    rng = np.random.default_rng(size)
    blocked = rng.random((size, size)) < 0.38
    regions, _ = ndimage.label(~blocked)
    ends = rng.choice(np.argwhere(~blocked), (2, 300))
    course = make(
        (size, size), ends[0, :1] + 0.5, ends[0, :1] + 0.5, boxes_covering(blocked)
    ).course
    lengths = route_lengths(course, *spatial(ends + 0.5))
    connected = regions[tuple(ends[0].T)] == regions[tuple(ends[1].T)]
    assert 0 < connected.sum() < 300
    np.testing.assert_array_equal(np.isfinite(lengths), connected)
    assert (course.link_range < size) == (size == 70)


def test_contacts_between_samples_are_found():
    pole = glas.Obstacle(type="cylinder", center=(2, 3), size=(0.01,))
    starts = [(1, 1), (3, 1.29), (1, 3.15), (3, 0.5), (1, 2), (3, 2.31)]
    ends = [(3, 1), (1, 1.29), (3, 3.15), (3, 0.1), (3, 2), (1, 2.31)]
    course = make((4, 4), starts, starts, [pole]).course
    partners = find_contacts(course, np.array([starts, ends], float), 2.0).partner
    assert partners.tolist() == [1, 0, FIRST_OBSTACLE, WALL, UNTOUCHED, UNTOUCHED]


def test_downwash_needs_more_height_than_width():
    make((3, 3, 3), [(1, 1, 1), (1.31, 1, 1)], [(2, 2, 1), (2, 2, 1.61)])
    with pytest.raises(glas.InputError, match=r"0\.6 m one above the other"):
        make((3, 3, 3), [(1, 1, 1), (1, 1, 1.59)], [(2, 2, 1), (2, 1, 1)])


@pytest.mark.parametrize("family", FAMILIES)
def test_generators_are_seeded_and_scale_with_the_radius(family):
    for seed in range(15):
        scenario = glas.generate(family, 21, seed)
        assert least_gap(scenario, np.array([scenario.starts, scenario.goals])) > 0.2
    np.testing.assert_array_equal(glas.generate(family, 21, 14).starts, scenario.starts)
    assert (glas.generate(family, 21, 13).starts != scenario.starts).any()
    np.testing.assert_allclose(3 * glas.generate(family, 21, 14, radius=0.05).goals, scenario.goals)


def test_reshuffling_keeps_the_world():
    scenario = random_world(np.random.default_rng(2), 3, 10)
    other = reshuffle(scenario, 5)
    assert (other.obstacles, other.robot_count) == (scenario.obstacles, 10)
    assert (other.starts != scenario.starts).all()
