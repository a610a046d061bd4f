"""Gives each drone its course, and makes sure that it arrived."""

from collections.abc import Sequence

from firmware_export.ground.clock import Clock
from firmware_export.ground.errors import refuse
from firmware_export.ground.link import Link
from firmware_export.protocol import pack_upload
from glas.world.scenario import Scenario

ATTEMPTS = 3
UPLOAD_TIME = 60.0  # s; the largest course takes a few hundred round trips
VERDICT_TIME = 1.0  # s for a drone to check its course and report the checksum


def upload_course(scenario: Scenario, links: Sequence[Link], clock: Clock) -> None:
    """Upload to all drones side by side, and again to those that report another checksum."""
    waiting = {link: pack_upload(scenario, robot) for robot, link in enumerate(links)}
    for _ in range(ATTEMPTS):
        for link, upload in waiting.items():
            link.upload(upload.data)
        clock.wait_until(
            lambda: all(link.lost or not link.uploading for link in links), UPLOAD_TIME
        )
        clock.sleep(VERDICT_TIME)
        for link in list(waiting):
            if not link.uploading and link.status.course == waiting[link].checksum:
                del waiting[link]
        if not waiting:
            return
    refuse([f"{link.name}: its course did not arrive whole; check its link" for link in waiting])
