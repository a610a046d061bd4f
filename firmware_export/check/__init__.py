"""Runs the exported controller as Cortex-M4F machine code, and measures it."""

from firmware_export.check.report import Report, check

__all__ = ["Report", "check"]
