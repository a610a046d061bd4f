"""One flight of a fleet, from connecting to landing."""

import math
import sys
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from firmware_export.ground import airtime, positioning, preflight
from firmware_export.ground.errors import FlightError, refuse
from firmware_export.ground.fleet import Fleet
from firmware_export.ground.itinerary import Itinerary
from firmware_export.ground.limits import span_problems
from firmware_export.ground.link import Link, connected
from firmware_export.ground.mocap import Positions
from firmware_export.ground.recording import assemble_log, assemble_run
from firmware_export.ground.rehearsal import rehearse, standing_problems, starting_from, way_back
from firmware_export.ground.telemetry import Status
from firmware_export.ground.upload import upload_course
from firmware_export.ground.watch import PERIOD, POSE_PERIOD, REACTION_TIME, Watch
from firmware_export.protocol import Command, State, flight_scenario, policy_number
from glas.errors import InputError
from glas.evaluation.metrics import Score
from glas.onboard.flight import health, landing, takeoff
from glas.onboard.policy.storage import Policy, load_policy
from glas.sim.run import SETTLE_TIME, Run
from glas.vehicles.bounds import sensing_error
from glas.world.scenario import Scenario, goal_lists, spatial

THREAD_TURN = 0.0001  # s; at Python's usual 5 ms, a busy script starves the links
ESTIMATOR_TIME = 10.0  # s that an estimate is given to converge
HEARING_TIME = 4.0  # s for every drone to have heard every other
TOUCHDOWN_TIME = 5.0  # s, at most, from just above the floor until the motors stop
GROUND_TIME = 0.5  # s on the floor that the log keeps, before take-off and after landing


class Flight:
    """A fleet's flight. Entering its `with` block connects, and leaving it in any way lands.

    In the air, any trouble lands the fleet at once, whatever the script is doing. The script's
    next order then raises `FlightError`, or else leaving the block does. So does a failed check.

    Args:
        policy: The one that the drones must hold; by default, the shipped one.
        positions: The source of positions, for drones that do not find their own.

    Attributes:
        scenario: The course, with the losses of a fleet this large. After `prepare` it has the
            drones' positioning, and starts where they stand.
        took_off: Whether the order to take off has been given.
    """

    def __init__(
        self,
        scenario: Scenario,
        fleet: Fleet,
        policy: Policy | None = None,
        positions: Positions | None = None,
    ) -> None:
        self._fleet, self._clock = fleet.in_order_of(scenario), fleet.clock
        names = tuple(drone.name for drone in self._fleet.drones)
        self.scenario = replace(flight_scenario(scenario), robot_names=names)
        self._policy = (policy or load_policy()).for_vehicle(scenario.settings.vehicle)
        self._positions = positions
        self._resources, self._in_the_air = ExitStack(), ExitStack()
        self._links: list[Link] = []
        self._places: np.ndarray | None = None  # (N, 3) [m], as rehearsed
        self.took_off = False
        self._began = math.inf  # the latest trial [s]
        self._recorded_from = math.inf  # the take-off, or the start of the way back to it [s]
        self._landed_at = math.inf  # s
        self._earlier_violations = 0

    def __enter__(self) -> Self:
        drones, clock = self._fleet.drones, self._clock
        schedule = airtime.choose_schedule(drones, self._positions is not None)
        refuse(airtime.radio_problems(drones, schedule) + span_problems(self.scenario))
        loss = airtime.likely_loss(drones, schedule)
        self.scenario = flight_scenario(self.scenario, packet_loss=loss)
        with ExitStack() as resources:
            resources.callback(sys.setswitchinterval, sys.getswitchinterval())
            sys.setswitchinterval(THREAD_TURN)
            self._links = links = resources.enter_context(connected(drones, clock))
            refuse(preflight.link_problems(links) or preflight.app_problems(links))
            for link in links:
                link.telemetry.center = spatial((self.scenario.low + self.scenario.high) / 2)
                link.listen(schedule)
            self._watch = Watch(links, clock, self._positions)
            resources.enter_context(clock.every(PERIOD, self._watch.tick))
            resources.enter_context(clock.every(POSE_PERIOD, self._watch.pass_on_poses))
            resources.callback(self.land)
            self._resources = resources.pop_all()
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        self._resources.close()
        if error is None or isinstance(error, FlightError):  # the landing may have added to it
            known = str(error or "").splitlines()
            if news := [line for line in self.trouble if line not in known]:
                raise FlightError("\n".join(known + news)) from None

    @property
    def statuses(self) -> dict[str, Status | None]:
        """The latest from each drone by name, or None for one that is lost."""
        return {
            link.name: link.status if link.telemetry.complete and not link.lost else None
            for link in self._links
        }

    @property
    def position(self) -> np.ndarray:
        """The drones' own estimates (N, D) [m]."""
        return np.array([link.status.position for link in self._links])[
            :, : self.scenario.dimensions
        ]

    @property
    def trouble(self) -> list[str]:
        """Why the flight was cut short, if it was."""
        return list(self._watch.trouble)

    def prepare(self, round_trip: bool = False) -> Score:
        """Rehearse, check the drones and upload the course. Return the rehearsal's score.

        Args:
            round_trip: Whether to rehearse `fly_back` too.
        """
        self._require(not self.took_off, "a flight takes off once; begin another")
        self._places = None
        links = self._links
        system = positioning.find_system(links, self._positions is not None)
        if self._positions:
            self._demand(self._watch.unseen, ESTIMATOR_TIME)
            preflight.restart_estimators(links, self._watch.poses, self._clock)
        self._demand(lambda: preflight.estimate_problems(links), ESTIMATOR_TIME)
        bias, places = positioning.stated_bias(links, system), self._standing_places()
        self.scenario = flight_scenario(self.scenario, system, position_bias=bias)
        self.scenario = starting_from(self.scenario, places)
        result = rehearse(self.scenario, self._policy)
        if round_trip:
            rehearse(way_back(self.scenario), self._policy)
        upload_course(self.scenario, links, self._clock)
        self._check_drones(places)
        self._places = places
        return result

    def take_off(self) -> None:
        """Check once more, and climb to a hover. This calls `prepare` if the script has not."""
        if self._places is None or self.took_off:
            self.prepare()
        assert self._places is not None
        self._check_drones(self._places)
        self._itinerary = Itinerary(self.scenario, self._links)
        self._in_the_air.enter_context(self._watch.catching_interrupts())
        self._in_the_air.enter_context(self._clock.every(PERIOD, self._itinerary.tick))
        self.took_off, self._recorded_from = True, self._clock.now()
        self._watch.request(Command.TAKE_OFF)
        if not self._fly_until(self._all_hover, _longest_take_off(self.scenario)):
            raise FlightError("the fleet did not reach its height in time")

    def navigate(self) -> None:
        """Set off for the course's goals. That begins a trial, which `run` returns."""
        self._require_flying()
        if self._began < math.inf:
            self._itinerary.start_over()
        self._began = self._clock.now()
        self._watch.request(Command.NAVIGATE)

    def set_goals(self, goals: Mapping[int, ArrayLike] | ArrayLike) -> None:
        """Send drones elsewhere: all, from an array (N, D) [m], or some, from a dict by index.

        A drone's entry may also be a list of goals (K, D) to visit in order.
        """
        self._require_flying()
        self._require(self._began < math.inf, "call navigate first")
        self._itinerary.change(goal_lists(self.scenario, goals))

    def advance(self, seconds: float) -> None:
        """Fly on for so long, whether or not drones arrive."""
        if not 0 <= seconds < math.inf:
            raise InputError(f"seconds: must be finite and not negative, not {seconds}")
        self._fly_until(lambda: False, seconds)

    def settle(self) -> bool:
        """Fly on until all drones have rested at their goals for 2 s, or for the time limit."""
        self._require_flying()
        deadline, itinerary = self._clock.now() + self.scenario.time_limit, self._itinerary
        while self._fly_until(lambda: itinerary.finished, deadline - self._clock.now()):
            if not self._fly_until(lambda: not itinerary.finished, SETTLE_TIME):
                return True
        return False

    def fly_back(self) -> None:
        """Return to the starts, ready for another trial."""
        self._require_flying()
        self._recorded_from, self._earlier_violations = self._clock.now(), self._violations()
        self.set_goals(self.scenario.starts)
        if not self.settle():
            raise FlightError("the fleet did not get back to its starts in time")

    def land(self) -> None:
        """Land, and return once every drone is down."""
        if self.took_off:
            with self._in_the_air:
                self._watch.land(_longest_landing(self.scenario))
            self._landed_at = min(self._landed_at, self._clock.now())
            self._clock.sleep(max(self._landed_at + GROUND_TIME - self._clock.now(), 0))

    def run(self) -> Run:
        """Return the latest trial, up to now or to the order to land; or else the take-off.

        Its log, and a virtual fleet's truth, reach from the ground or from `fly_back` up to now.
        """
        self._require(self.took_off, "nothing has happened yet; call take_off first")
        began = self._began if self._began < math.inf else self._recorded_from
        is_landing = self._watch.order == Command.LAND
        end = self._clock.now() - (self._watch.order_age if is_landing else 0)
        reports = [link.telemetry for link in self._links]
        run = assemble_run(self._itinerary.scenario, self._policy, reports, began, end)
        truth = self._fleet.truth(self._fleet.drones) if self._fleet.truth else None
        since, period = min(self._recorded_from, began), self._links[0].periods.motion
        return replace(
            run,
            log=assemble_log(reports, self._watch.seen(), period, since - GROUND_TIME, began),
            truth=truth and truth.since(since, began),
            violations=self._violations() - self._earlier_violations,
        )

    def _violations(self) -> int:
        return sum(link.status.violations for link in self._links)

    def _standing_places(self) -> np.ndarray:
        return np.array([preflight.standing_place(link) for link in self._links])

    def _check_drones(self, places: np.ndarray) -> None:
        links, policy = self._links, policy_number(self._policy)
        bias = self.scenario.settings.position_bias
        self._demand(
            lambda: (
                self._watch.unseen()
                or preflight.estimate_problems(links, sensing_error(self.scenario.settings))
                or preflight.fitness_problems(links, policy)
                + preflight.movement_problems(links, places, bias)
                or standing_problems(self.scenario, self._standing_places())
                or preflight.hearing_problems(links)
            ),
            HEARING_TIME,
        )

    def _demand(self, find_problems: Callable[[], list[str]], patience: float) -> None:
        """Give the drones some seconds to pass a check, and refuse the flight if they do not."""
        passed = self._clock.wait_until(lambda: self.trouble or not find_problems(), patience)
        refuse(self.trouble or ([] if passed else find_problems()))

    def _all_hover(self) -> bool:
        return all(link.status.state == State.HOLD for link in self._links)

    def _fly_until(self, condition: Callable[[], bool], timeout: float) -> bool:
        self._require_flying()
        met = self._clock.wait_until(lambda: self.trouble or condition(), timeout)
        refuse(self.trouble)
        return met

    def _require_flying(self) -> None:
        refuse(self.trouble)
        self._require(self.took_off and self._watch.order != Command.LAND, "call take_off first")

    def _require(self, condition: bool, advice: str) -> None:
        if not condition:
            raise InputError(f"flight: {advice}")


def _greatest_height(scenario: Scenario) -> float:
    if scenario.dimensions == 2:
        return scenario.settings.height
    return scenario.high[2] - min(scenario.low[2], 0)


def _longest_take_off(scenario: Scenario) -> float:
    """Return the seconds after which every drone should be hovering."""
    climb = _greatest_height(scenario) / takeoff.CLIMB_SPEED
    return takeoff.LIFT_OFF_TIME + climb + 2 * REACTION_TIME


def _longest_landing(scenario: Scenario) -> float:
    """Return the seconds after which a drone that lost its link must be on the ground."""
    descent = _greatest_height(scenario) / landing.DESCENT_SPEED + TOUCHDOWN_TIME
    waiting = landing.CLEARING_TIME if scenario.dimensions == 2 else landing.LANDING_TIME
    return health.MAX_SILENCE + waiting + descent
