"""Virtual Crazyflies on a floor, with their positioning and the radio between them."""

import math
import tempfile
from pathlib import Path

import numpy as np

from firmware_export.protocol import MOTION
from firmware_export.virtual.build import AS_MODELLED, Build
from firmware_export.virtual.drone import VirtualDrone, compiled_board
from glas.control.margins import outage_ticks
from glas.onboard.policy.storage import Policy, load_policy
from glas.portable import Vec, allocate
from glas.portable.vector import narrowed
from glas.sim.ground_contact import Airframe, Ground, move_drones
from glas.sim.room import Room, draw_drag, sensor_noise
from glas.sim.run import Truth
from glas.vehicles.quadrotor.airframe import OUTER_STEP, build
from glas.vehicles.quadrotor.motors import GRAVITY
from glas.world.settings import Settings, layered_settings

STEP = OUTER_STEP  # s
BOARD_STEPS = 2  # in each
RECORDING_STEPS = 2  # between samples of the truth
FIRST_ADDRESS = 0xE7E7E7E701
MASS_RANGE = (0.029, 0.034)  # kg, with decks and markers
LIFT_BIAS = 0.005 * GRAVITY  # m/s^2; standard deviations among drones
GYRO_DRIFT = math.radians(0.1) * GRAVITY  # m/s^3
USUAL_ROOM = {"preset": "lab", "positioning": "lighthouse"}


class VirtualWorld:
    """Drones that stand at places (N, 3) [m], in a room with some settings' disturbances.

    Attributes:
        positions: The true ones (N, 3) [m]. Each drone's floor is the z that it starts at.
        peer_links: (N, N) bool. Clear [sender, receiver] to cut that way of a link.
    """

    def __init__(
        self,
        places: np.ndarray,
        policy: Policy | None = None,
        seed: int = 0,
        settings: Settings | None = None,
        airframe: int | None = None,
    ) -> None:
        self.positions, count = np.array(places, float), len(places)
        self.settings = settings = settings or layered_settings(USUAL_ROOM)
        self.rng = np.random.default_rng(seed)
        self.peer_links = ~np.eye(count, dtype=bool)
        self._in_outage = np.zeros((count, count), bool)
        self._spell = outage_ticks(settings, MOTION.dt)
        room = Room(seed % 2**31, settings.position_noise, settings.position_bias, settings.wind)
        self.build = AS_MODELLED if airframe is None else Build.drawn(airframe)
        self._ground = Ground(0, room, allocate(Airframe, count), *self.build.wakes)
        self._scratch = tempfile.TemporaryDirectory()
        library = compiled_board(policy or load_policy())
        self.drones = [self._new_drone(index, library) for index in range(count)]
        self._path = [self.positions.copy()]

    @property
    def time(self) -> float:
        return self._ground.step * STEP

    def step(self) -> None:
        """Advance by `STEP`."""
        for drone in self.drones:
            drone.imu.mark()
        move_drones(self._ground, self.positions)
        for _ in range(BOARD_STEPS):
            for drone in self.drones:
                drone.step()
            for sender, drone in enumerate(self.drones):
                if drone.sent[0]:
                    self._broadcast(sender)
        if self._ground.step % RECORDING_STEPS == 0:
            self._path.append(self.positions.copy())

    def truth(self) -> Truth:
        """Return where the drones have been since they were switched on."""
        path = np.array(self._path[:])
        return Truth(np.arange(len(path)) * (RECORDING_STEPS * STEP), path)

    def poses(self) -> np.ndarray:
        """Return what cameras would see (N, 7): a position [m] and a quaternion x, y, z, w."""
        noise = self.settings.position_noise * sensor_noise(self.rng, self.positions.shape)
        half = np.array([drone.airframe.heading for drone in self.drones]) / 2
        turn = 0 * half, 0 * half, np.sin(half), np.cos(half)
        return np.column_stack([self.positions + noise, *turn])

    def close(self) -> None:
        self._scratch.cleanup()

    def _new_drone(self, index: int, library: bytes) -> VirtualDrone:
        airframe = self._ground.airframes[index]
        airframe.floor, airframe.drive.restart = self.positions[index, 2], 1.0
        body = airframe.quadrotor
        mass = self.rng.uniform(*MASS_RANGE)
        build(body, narrowed(mass), narrowed(draw_drag(self._ground.room, index)))
        self.build.apply(body)
        body.lift_bias = self.rng.normal(0, LIFT_BIAS)
        body.gyro_drift = Vec(*self.rng.normal(0, GYRO_DRIFT, 2), 0.0)
        # A library is loaded once for each file, and the app's memory is static.
        (copy := Path(self._scratch.name, f"{index}.so")).write_bytes(library)
        system = self.settings.positioning or "mocap"
        drone = VirtualDrone(copy, FIRST_ADDRESS + index, airframe, system, self._ground.room.seed)
        for _ in range(self.rng.integers(10)):  # so that their ticks are out of step
            drone.step()
        return drone

    def _broadcast(self, sender: int) -> None:
        new_spell, luck = self.rng.random((2, len(self.drones)))
        outage = self._in_outage[sender]
        np.putmask(outage, new_spell * self._spell < 1, luck < self.settings.packet_loss)
        packet = self.drones[sender].sent
        for receiver in np.flatnonzero(self.peer_links[sender] & ~outage):
            self.drones[receiver].deliver(packet)
        packet[0] = 0
