"""Turns the onboard controller, a policy and a course into portable C99, and flies it.

The ground station's names load on first use, since they need cflib and exporting does not.
"""

import importlib
from typing import TYPE_CHECKING, Any

from firmware_export.bundle import export as export

if TYPE_CHECKING:
    from firmware_export.ground.errors import FlightError as FlightError
    from firmware_export.ground.flashing import flash as flash
    from firmware_export.ground.fleet import Fleet as Fleet
    from firmware_export.ground.fleet_file import load_fleet as load_fleet
    from firmware_export.ground.flight import Flight as Flight
    from firmware_export.ground.image import load_image as load_image
    from firmware_export.ground.mocap import motion_capture as motion_capture
    from firmware_export.virtual.fleet import VirtualFleet as VirtualFleet

_HOMES = {
    "Fleet": "ground.fleet",
    "Flight": "ground.flight",
    "FlightError": "ground.errors",
    "VirtualFleet": "virtual.fleet",
    "flash": "ground.flashing",
    "load_fleet": "ground.fleet_file",
    "load_image": "ground.image",
    "motion_capture": "ground.mocap",
}

if not TYPE_CHECKING:  # type checkers would take any misspelled name for a lazy one

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
        return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
