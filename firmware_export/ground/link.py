"""The connection to one drone. Nothing here blocks on the radio, or can cut a drone's thrust."""

import logging
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import cflib.crtp
from cflib.crazyflie import Crazyflie
from cflib.crazyflie.log import LogConfig
from cflib.crtp.crtpstack import CRTPPacket, CRTPPort
from cflib.crtp.radiodriver import RadioDriver

from firmware_export.ground.airtime import SLOWEST_LOG, Schedule
from firmware_export.ground.blocks import BLOCKS, SENT_AS, Block
from firmware_export.ground.clock import Clock
from firmware_export.ground.fleet import Drone
from firmware_export.ground.polling import PacedRadio
from firmware_export.ground.telemetry import Status, Telemetry
from glas.errors import printable

ANSWER_TIME = 3.0  # s for a drone's first packet
STALL_TIME = 10.0  # s for each further one, while connecting
MAX_SILENCE = 1.0  # s; a drone whose latest telemetry is older is lost
VERSION_CHANNEL, MODEL_NAME = 1, 2  # of the platform's port, and the question to put there
APP_MEMORY = 0x18  # the firmware's MEM_TYPE_APP
PARAMETER_TYPES = {int: 0x08, float: 0x06}  # the firmware's uint8 and float

# cflib logs tracebacks for what we report in a line; they reach only a log that the user set up.
logging.getLogger("cflib").addHandler(logging.NullHandler())


class _Tables(dict[int, object]):
    """The drones' tables of some thousand variables, by checksum, so that each is fetched once.

    cflib's own cache would pass the text of its files to eval.
    """

    fetch, insert = dict.get, dict.__setitem__


_tables = _Tables()


def load_drivers() -> None:
    """Have cflib load its drivers, unless it has some already, such as a virtual fleet's."""
    if not cflib.crtp.CLASSES:
        cflib.crtp.init_drivers()


class Link:
    """A drone's connection, which starts to open when made.

    Everything is sent from the link's own thread, so that no drone's order waits on another's link.

    Attributes:
        ready: The drone's tables and parameters have arrived.
        failure: Why the link is no use, or else empty.
        model: As its firmware names it, such as "Crazyflie 2.1".
        periods: Of its log blocks.
    """

    def __init__(self, drone: Drone, clock: Clock) -> None:
        self.name, self.telemetry = drone.name, Telemetry()
        self.ready, self.failure, self.model = False, "", ""
        self.uploading, self.periods = False, SLOWEST_LOG
        self._progress, self._answer_by = threading.Event(), time.monotonic() + ANSWER_TIME
        self._polling: Any = None  # has the `out_queue` and the `poll_rate`
        self._logging_since = math.inf  # s
        self._clock = clock
        self._sender = ThreadPoolExecutor(1, f"glas {drone.name}")
        self._waiting: set[Future] = set()
        self._cf = cf = Crazyflie()
        cf._toc_cache = _tables
        cf.packet_received.add_callback(self._on_packet)
        cf.fully_connected.add_callback(self._on_ready)
        cf.connection_failed.add_callback(self._on_failure)
        cf.connection_lost.add_callback(self._on_failure)
        self._send(self._open, drone.uri)

    @property
    def backlog(self) -> int:
        """How many packets are waiting to be sent."""
        return len(self._waiting) + (self._polling.out_queue.qsize() if self._polling else 0)

    @property
    def silence(self) -> float:
        """The age [s] of the latest word of where the drone is."""
        return math.inf if self.failure else self._clock.now() - self.telemetry.heard_at

    @property
    def lost(self) -> bool:
        return self.silence > MAX_SILENCE

    @property
    def status(self) -> Status:
        return self.telemetry.status

    def await_connection(self) -> None:
        """Return once the link is ready or has failed. Stepped time stands still meanwhile."""
        patience, failure = self._answer_by - time.monotonic(), "does not answer"
        while not (self.ready or self.failure):
            if not self._progress.wait(patience):
                self.failure = failure
            self._progress.clear()
            patience, failure = STALL_TIME, "did not finish connecting"

    def parameter(self, name: str) -> float | None:
        """Return a parameter as last read, or None if the firmware has no such one."""
        group, _, short = name.partition(".")
        text = self._cf.param.values.get(group, {}).get(short)
        return None if text is None else float(text)

    def configure(self, name: str, value: float) -> None:
        """Write a parameter. `parameter` shows the value once the drone has confirmed it."""
        self._send(self._cf.param.set_value, name, value)

    def tell(self, name: str, value: int | float) -> None:
        """Write one of the app's parameters, without waiting behind an unconfirmed write."""
        self._send(self._cf.param.set_value_raw, name, PARAMETER_TYPES[type(value)], value)

    def give_pose(self, pose: Sequence[float]) -> None:
        """Send a position (3,) [m], or that and a quaternion x, y, z, w (7,)."""
        extpos = self._cf.extpos
        self._send(extpos.send_extpos if len(pose) == 3 else extpos.send_extpose, *pose)

    def stop_motors(self) -> None:
        """Stop the motors at once, until the drone is restarted."""
        self._send(self._cf.supervisor.send_emergency_stop)

    def listen(self, schedule: Schedule) -> None:
        """Start the telemetry, and leave the air to the drones but for the schedule's polls."""
        self._polling.poll_rate, self._logging_since = schedule.poll_rate, -math.inf
        self.periods = schedule.periods
        self.keep_listening()

    def keep_listening(self) -> None:
        """Start the telemetry anew if it has stopped, as it does after 1 s without a poll."""
        now = self._clock.now()
        stopped = now - max(self.telemetry.arrived_at, self._logging_since) > MAX_SILENCE
        if stopped and not (self.backlog or self.failure):
            self._logging_since = now
            self._send(self._cf.log.reset)
            for block, period in zip(BLOCKS, self.periods, strict=True):
                self._send(self._start_logging, block, period)

    def upload(self, data: bytes) -> None:
        """Start writing the app's memory. `uploading` is true until that ends, well or badly."""
        self.uploading = True
        self._send(self._write_memory, data)

    def close(self) -> None:
        """Let what is waiting go out, and disconnect."""
        self._sender.shutdown()
        if isinstance(self._polling, PacedRadio):
            self._polling.close()
        # With its driver in place, `close_link` sends zero thrust, which overrides the app.
        driver, self._cf.link = self._cf.link, None
        self._cf.incoming.stop()
        if driver:
            driver.close()
        self._cf.close_link()

    def _send(self, action: Callable[..., object], *arguments: object) -> None:
        def attempt() -> None:
            try:
                action(*arguments)
            except Exception as error:  # cflib has no narrower type
                self.failure = self.failure or f"cflib failed: {error!r}"

        self._waiting.add(work := self._sender.submit(attempt))
        work.add_done_callback(self._waiting.discard)
        self._clock.allow_for(work)

    def _open(self, uri: str) -> None:
        self._cf.open_link(uri)
        driver = self._cf.link
        self._polling = PacedRadio(driver) if isinstance(driver, RadioDriver) else driver
        self._cf.send_packet(CRTPPacket(CRTPPort.PLATFORM << 4 | VERSION_CHANNEL, [MODEL_NAME]))

    def _start_logging(self, block: Block, period: float) -> None:
        def receive(milliseconds: int, values: dict[str, Any], _: LogConfig) -> None:
            self.telemetry.receive(block, self._clock.now(), milliseconds, values)

        config = LogConfig("glas", round(1000 * period))
        for name in block:
            config.add_variable(name, SENT_AS.get(name))
        config.data_received_cb.add_callback(receive)
        self._cf.log.add_config(config)
        config.start()

    def _write_memory(self, data: bytes) -> None:
        memories = self._cf.mem
        memories.mem_write_cb.add_callback(self._on_written)
        memories.mem_write_failed_cb.add_callback(self._on_written)
        memories.write(memories.get_mems(APP_MEMORY)[0], 0, data, flush_queue=True)

    def _on_written(self, *_: object) -> None:
        self.uploading = False

    def _on_packet(self, packet: CRTPPacket) -> None:
        if packet.port != CRTPPort.LINKCTRL:  # where the radio's empty replies arrive
            self._progress.set()
        if (packet.port, *packet.data[:1]) == (CRTPPort.PLATFORM, MODEL_NAME):
            self.model = printable(packet.data[1:].rstrip(b"\0").decode(errors="replace"))

    def _on_ready(self, _: str) -> None:
        self._cf.link_statistics.stop()  # its ten pings a second would only take airtime
        self.ready = True
        self._progress.set()

    def _on_failure(self, _: str, message: str) -> None:
        self.failure = message.partition("\n")[0].strip()
        self._progress.set()


@contextmanager
def connected(drones: Sequence[Drone], clock: Clock) -> Iterator[list[Link]]:
    """Connect to drones side by side. Each link is then either ready, or has a failure."""
    load_drivers()
    links: list[Link] = []
    try:
        for group in (drones[:1], drones[1:]):  # the first fetches the tables for all
            links.extend(Link(drone, clock) for drone in group)
            for link in links:
                link.await_connection()
        yield links
    finally:
        with ThreadPoolExecutor(len(drones)) as pool:  # each takes cflib up to a second
            list(pool.map(Link.close, links))
