"""Fleet files, which drone is which robot, and how many a radio carries."""

from dataclasses import replace

import pytest
from fleets import CRAZYSWARM2, PAIR

import glas
from firmware_export import Fleet, load_fleet
from firmware_export.ground.airtime import Schedule, choose_schedule, likely_loss, radio_problems
from glas import InputError
from glas.world.formats import loads

CRAZYSWARM = """
crazyflies:
  - {id: 1, channel: 100, type: default, initialPosition: [1.5, 1.5, 0.0]}
  - {id: 26, channel: 110, type: default, initialPosition: [0.0, -0.5, 0.0]}
"""


def fleet_from(text, tmp_path):
    (path := tmp_path / "crazyflies.yaml").write_text(text)
    return [(drone.name, drone.uri, drone.place) for drone in load_fleet(path).drones]


def test_a_crazyswarm2_file_gives_its_enabled_drones(tmp_path):
    assert fleet_from(CRAZYSWARM2, tmp_path) == [
        ("alpha", "radio://0/80/2M/E7E7E7E701", (0.5, -1, 0)),
        ("beta", "radio://1/80/2M/E7E7E7E70A", None),
    ]


def test_the_older_list_gives_addresses_in_hexadecimal(tmp_path):
    assert fleet_from(CRAZYSWARM, tmp_path) == [
        ("cf1", "radio://0/100/2M/E7E7E7E701", (1.5, 1.5, 0)),
        ("cf26", "radio://0/110/2M/E7E7E7E71A", (0, -0.5, 0)),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CRAZYSWARM2.replace("enabled: true", "enable: false"), "robots.alpha.enabled: is missing"),
        (CRAZYSWARM2.replace("/E7E7E7E701", ""), "robots.alpha.uri: .* not a full radio address"),
        (CRAZYSWARM2.replace("e70a", "e701"), "beta: .* is given twice"),
        (CRAZYSWARM2.replace("true", "no").replace("yes", "no"), "robots: none is enabled"),
        (CRAZYSWARM2.replace("-1, 0]", "-1]"), "robots.alpha.initial_position"),
        (CRAZYSWARM.replace("110", "126"), r"crazyflies\[1\].channel"),
        ("crazyflies: []", "a fleet needs 1 to"),
        ("robots: [{start: [0, 0]}]", "is not a fleet file"),
    ],
)
def test_a_bad_fleet_file_is_refused_by_field(text, message, tmp_path):
    with pytest.raises(InputError, match=f"crazyflies.yaml: {message}"):
        fleet_from(text, tmp_path)


def test_drones_take_the_robots_of_their_names_or_else_go_in_order():
    fleet = Fleet.from_uris(f"radio://0/80/2M/E7E7E7E70{n}" for n in (2, 1))
    for names, order in [(("CF1", "cf2"), ["cf1", "cf2"]), (("cf1", "x"), ["cf2", "cf1"])]:
        scenario = replace(loads(PAIR), robot_names=names)
        assert [drone.name for drone in fleet.in_order_of(scenario).drones] == order
    with pytest.raises(glas.InputError, match="has 6 robots, and the fleet has 2"):
        fleet.in_order_of(glas.load("lab"))


def test_a_fleet_must_fit_the_radio():
    def problems(count, by_cameras=False, rate="2M", dongles=4):
        uris = [f"radio://{n % dongles}/80/{rate}/E7E7E7E7{n:02X}" for n in range(count)]
        drones = Fleet.from_uris(uris).drones
        return "\n".join(radio_problems(drones, choose_schedule(drones, by_cameras)))

    assert not problems(16, dongles=1)
    assert not problems(23)
    assert "airtime, over the limit of 25%; fly at most 23" in problems(24)
    assert "fly at most 13" in problems(26, True)
    rates = [choose_schedule(Fleet.numbered(count).drones, True).poll_rate for count in (2, 6, 13)]
    assert rates == [100, 83, 56]
    assert "fly at most 2 at 250K" in problems(6, rate="250K")
    assert "Crazyradio 0 has 21 drones and can serve 20" in problems(21, dongles=1)
    twins = Fleet.from_uris(["radio://0/80/2M/E7E7E7E701", "radio://0/80/2M/E7E7E7E801"])
    assert "last byte" in radio_problems(twins.drones, Schedule())[0]
    losses = [likely_loss(Fleet.numbered(count).drones, Schedule()) for count in (6, 16)]
    assert losses == [0.1, 0.27]


def test_small_fleets_log_faster_without_losing_more_than_every_flight_allows_for():
    for count, rate in {1: 50, 3: 50, 4: 25, 5: 20, 6: 10, 23: 10}.items():
        drones = Fleet.numbered(count).drones
        plain, by_cameras = (choose_schedule(drones, cameras) for cameras in (False, True))
        assert 1 / plain.periods.motion == 1 / by_cameras.periods.motion == rate
        assert likely_loss(drones, plain) <= 0.1 or count > 6
    slow = Fleet.from_uris([f"radio://0/80/250K/E7E7E7E70{n}" for n in (1, 2)]).drones
    assert not radio_problems(slow, choose_schedule(slow, False))


def test_a_fleet_file_may_repeat_keys_only_where_we_do_not_read(tmp_path):
    drone = 'cf1: {enabled: true, uri: "radio://0/80/2M/E7E7E7E701", gains: {kp: 1, Kp: 2}}'
    (path := tmp_path / "fleet.yaml").write_text(f"robots: {{{drone}}}\nall: {{kd: 1, Kd: 2}}")
    assert [drone.name for drone in load_fleet(path).drones] == ["cf1"]
    for text, key in (
        (f"robots: {{{drone}, {drone}}}", "cf1"),
        (f"robots: {{{drone}}}\nRobots: {{{drone}}}", "robots"),
        (f"robots: {{{drone.replace('gains', 'Enabled')}}}", "enabled"),
    ):
        path.write_text(text)
        with pytest.raises(glas.InputError, match=f"'{key}' is given twice"):
            load_fleet(path)
