"""Whether a fleet fits on its radio channel.

Drones hear each other only on one channel, which the ground station's polls share. Nobody listens
before sending, so with the channel busy for a share G of the time, about 1 - exp(-2 G) of all
messages overlap another (pure ALOHA). These figures are worked out from packet sizes, not measured.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from firmware_export.ground.blocks import LogPeriods
from firmware_export.ground.fleet import BIT_RATES, Drone
from firmware_export.protocol import PACKET_BYTES, TICK_RATE

POLL_RATE = 25  # 1/s for each drone, at least; a poll carries at most one packet each way
POSE_RATES = range(100, 49, -1)  # 1/s of polls under motion capture, best first
BEAT_RATE = 2.2  # 1/s of replies to heartbeats
BEAT_BYTES = 13  # in each
SPARE_POLLS = 1.25  # for each packet that a drone has to send, so that a backlog drains
FRAMING = 10  # bytes of preamble, address, control field and CRC around any payload
PEER_HEADER = 2  # bytes
FULL_PACKET = 31  # bytes; a pose or a log block nearly fills one
ORDER_BYTES = 10  # in a poll with no pose, on average
MAX_LOAD = 0.25  # half of the load at which ALOHA delivers most
MAX_DONGLE_POLLS = 500  # 1/s; each takes a few USB transfers

# By the most drones that log so fast. Without motion capture that keeps `likely_loss` within the
# 10% that every flight allows for, so that logging widens no margin.
FAST_LOGS = {
    3: LogPeriods(0.02, 0.05, 0.2),
    4: LogPeriods(0.04, 0.1, 0.2),
    5: LogPeriods(0.05, 0.2, 0.4),
}
SLOWEST_LOG = LogPeriods(0.1, 0.25, 0.5)  # the watch needs a drone's motion and faults this often


class Schedule(NamedTuple):
    """What passes between the ground station and each drone. By default, the least that can."""

    poll_rate: int = POLL_RATE  # 1/s
    periods: LogPeriods = SLOWEST_LOG
    poses: bool = False  # whether polls carry them


def choose_schedule(drones: Sequence[Drone], by_cameras: bool) -> Schedule:
    """Return the fastest log that suits a fleet, with poses as often as there is then room for."""
    logs = [periods for most, periods in FAST_LOGS.items() if len(drones) <= most]
    schedules = []
    for periods in (*logs, SLOWEST_LOG):
        needed = max(math.ceil(SPARE_POLLS * (periods.packet_rate + BEAT_RATE)), POLL_RATE)
        rates = [rate for rate in POSE_RATES if rate >= needed] if by_cameras else [needed]
        schedules += [Schedule(rate, periods, by_cameras) for rate in rates]
    return next((each for each in schedules if not radio_problems(drones, each)), schedules[-1])


def channel_load(drones: Sequence[Drone], schedule: Schedule) -> float:
    """Return the share of the time for which the channel is busy."""
    polls = schedule.poll_rate * (2 * FRAMING + (FULL_PACKET if schedule.poses else ORDER_BYTES))
    replies = schedule.periods.packet_rate * FULL_PACKET + BEAT_RATE * BEAT_BYTES
    messages = TICK_RATE * (FRAMING + PEER_HEADER + PACKET_BYTES)
    return sum(8 * (messages + polls + replies) / BIT_RATES[drone.radio.rate] for drone in drones)


def likely_loss(drones: Sequence[Drone], schedule: Schedule) -> float:
    """Return the share of a drone's messages that the others' traffic may overlap."""
    return round(1 - math.exp(-2 * channel_load(drones[1:], schedule)), 2)


def radio_problems(drones: Sequence[Drone], schedule: Schedule) -> list[str]:
    """Return a line for each reason why these drones could not all hear each other."""
    first, problems = drones[0], []
    owners: dict[int, Drone] = {}
    for drone in drones:
        radio = drone.radio
        if (radio.channel, radio.rate) != (first.radio.channel, first.radio.rate):
            problems.append(
                f"{drone.name}: is on channel {radio.channel}/{radio.rate} and {first.name} on "
                f"{first.radio.channel}/{first.radio.rate}; put all on one, to hear each other"
            )
        if (owner := owners.setdefault(radio.number, drone)) is not drone:
            problems.append(
                f"{drone.name}: its address ends in {radio.number:02X}, as {owner.name}'s does; "
                "give each a last byte of its own"
            )
    if problems:
        return problems
    if (load := channel_load(drones, schedule)) > MAX_LOAD:
        return [
            f"{len(drones)} drones would take {load:.0%} of the radio's airtime, over the limit of "
            f"{MAX_LOAD:.0%}; fly at most {int(len(drones) * MAX_LOAD / load)} at "
            f"{first.radio.rate}"
        ]
    most = MAX_DONGLE_POLLS // schedule.poll_rate
    return [
        f"Crazyradio {dongle} has {count} drones and can serve {most}; move some to another"
        for dongle, count in Counter(drone.radio.dongle for drone in drones).items()
        if count > most
    ]
