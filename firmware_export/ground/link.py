"""The connection to one drone. Nothing here blocks on the radio, or can cut a drone's thrust."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import cflib.crtp
from cflib.crazyflie import Crazyflie
from cflib.crazyflie.log import LogConfig
from cflib.crtp.radiodriver import RadioDriver

from firmware_export.ground.clock import Clock
from firmware_export.ground.fleet import Drone
from firmware_export.ground.telemetry import HEALTH, MOTION, Block, Status, Telemetry

ANSWER_TIME = 3.0  # s for a drone's first packet
CONNECTION_TIME = 120.0  # s for its tables of some thousand variables, on a shared radio
MAX_SILENCE = 1.0  # s without telemetry, after which a drone is lost
APP_MEMORY = 0x18  # the firmware's MEM_TYPE_APP
PARAMETER_TYPES = {int: 0x08, float: 0x06}  # the firmware's uint8 and float

# cflib logs tracebacks for what we report in a line; they reach only a log that the user set up.
logging.getLogger("cflib").addHandler(logging.NullHandler())


def load_drivers() -> None:
    """Have cflib load its drivers, unless it has some already, such as a virtual fleet's."""
    if not cflib.crtp.CLASSES:
        cflib.crtp.init_drivers()


class Link:
    """A drone's connection, which starts to open when made.

    Everything is sent from the link's own thread. cflib blocks for 2 s on a drone that has stopped
    answering, and the others must not wait that long for their order to land.

    Attributes:
        ready: The drone's tables and parameters have arrived.
        failure: Why the link is no use, or else empty.
    """

    def __init__(self, drone: Drone, clock: Clock) -> None:
        self.name, self.telemetry = drone.name, Telemetry()
        self.answered, self.ready, self.failure = False, False, ""
        self.uploading = False
        self._clock = clock
        self._sender = ThreadPoolExecutor(1, f"glas {drone.name}")
        self._waiting: set[Future] = set()
        self._cf = cf = Crazyflie()  # without the table cache, whose files cflib passes to eval
        cf.link_established.add_callback(self._on_answer)
        cf.fully_connected.add_callback(self._on_ready)
        cf.connection_failed.add_callback(self._on_failure)
        cf.connection_lost.add_callback(self._on_failure)
        self._send(cf.open_link, drone.uri)

    @property
    def backlog(self) -> int:
        """How many packets are waiting to be sent."""
        return len(self._waiting)

    @property
    def silence(self) -> float:
        """Seconds since the drone last said where it is."""
        return math.inf if self.failure else self._clock.now() - self.telemetry.heard_at

    @property
    def lost(self) -> bool:
        return self.silence > MAX_SILENCE

    @property
    def status(self) -> Status:
        return self.telemetry.status

    def parameter(self, name: str) -> int | None:
        """Return an integer parameter as last read, or None if the firmware has no such one."""
        group, _, short = name.partition(".")
        text = self._cf.param.values.get(group, {}).get(short)
        return None if text is None else int(text)

    def configure(self, name: str, value: int) -> None:
        """Write a parameter. `parameter` shows the value once the drone has confirmed it."""
        self._send(self._cf.param.set_value, name, value)

    def tell(self, name: str, value: int | float) -> None:
        """Write one of the app's parameters, without waiting behind an unconfirmed write."""
        self._send(self._cf.param.set_value_raw, name, PARAMETER_TYPES[type(value)], value)

    def give_position(self, position: Sequence[float]) -> None:
        self._send(self._cf.extpos.send_extpos, *position)

    def disarm(self) -> None:
        self._send(self._cf.supervisor.send_arming_request, False)

    def stop_motors(self) -> None:
        """Stop the motors at once, until the drone is restarted."""
        self._send(self._cf.supervisor.send_emergency_stop)

    def listen(self, poll_rate: int) -> None:
        """Start the telemetry, and leave the air to the drones but for `poll_rate` polls [1/s]."""
        self._send(self._limit_polling, poll_rate)
        for block in (MOTION, HEALTH):
            self._send(self._start_logging, block)

    def upload(self, data: bytes) -> None:
        """Start writing the app's memory. `uploading` is true until that ends, well or badly."""
        self.uploading = True
        self._send(self._write_memory, data)

    def close(self) -> None:
        """Let what is waiting go out, and disconnect."""
        self._sender.shutdown()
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

    def _limit_polling(self, rate: int) -> None:
        # A limit in the URI would also slow the download of the tables, to minutes.
        if isinstance(driver := self._cf.link, RadioDriver):
            driver.pause()
            driver.rate_limit = rate
            driver.restart()

    def _start_logging(self, block: Block) -> None:
        def receive(milliseconds: int, values: dict[str, Any], _: LogConfig) -> None:
            self.telemetry.receive(block, self._clock.now(), milliseconds, values)

        config = LogConfig("glas", round(1000 * block.period))
        for name in block.variables:
            config.add_variable(name)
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

    def _on_answer(self, _: str) -> None:
        self.answered = True

    def _on_ready(self, _: str) -> None:
        self._cf.link_statistics.stop()  # its ten pings a second would only take airtime
        self.ready = True

    def _on_failure(self, _: str, message: str) -> None:
        self.failure = message.partition("\n")[0].strip()


@contextmanager
def connected(drones: Sequence[Drone], clock: Clock) -> Iterator[list[Link]]:
    """Connect to drones side by side. Each link is then either ready, or has a failure."""
    load_drivers()
    links = [Link(drone, clock) for drone in drones]

    def wait_for(passed: Callable[[Link], bool], timeout: float, failure: str) -> None:
        clock.wait_until(lambda: all(passed(link) or link.failure for link in links), timeout)
        for link in links:
            if not passed(link):
                link.failure = link.failure or failure

    try:
        wait_for(lambda link: link.answered, ANSWER_TIME, "does not answer")
        wait_for(lambda link: link.ready, CONNECTION_TIME, "did not finish connecting")
        yield links
    finally:
        with ThreadPoolExecutor(len(links)) as pool:  # each takes cflib up to a second
            list(pool.map(Link.close, links))
