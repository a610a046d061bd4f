"""Turns the onboard controller, a policy and a course into portable C99."""

from firmware_export.bundle import export

__all__ = ["export"]
