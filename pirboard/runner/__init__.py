"""Runs tests. No Django and no database: this is all that a GPU host needs."""

from pirboard.runner.environment import probe_environment
from pirboard.runner.executor import execute
from pirboard.runner.modes import MODES, BaseMode, Mode
from pirboard.runner.records import (
    FAILING,
    Attempt,
    Build,
    CollectedTest,
    Collection,
    Comparison,
    Doubt,
    Environment,
    Event,
    Family,
    Figure,
    JobSpec,
    Outcome,
    Platform,
    Proof,
    Record,
    Result,
    Sandbox,
    Selector,
    SetupError,
    strict_number,
)
from pirboard.runner.seat import Seat
from pirboard.runner.upstream import EXPORTED
from pirboard.runner.workspace import is_full

__all__ = [
    "EXPORTED",
    "FAILING",
    "MODES",
    "Attempt",
    "BaseMode",
    "Build",
    "CollectedTest",
    "Collection",
    "Comparison",
    "Doubt",
    "Environment",
    "Event",
    "Family",
    "Figure",
    "JobSpec",
    "Mode",
    "Outcome",
    "Platform",
    "Proof",
    "Record",
    "Result",
    "Sandbox",
    "Seat",
    "Selector",
    "SetupError",
    "execute",
    "is_full",
    "probe_environment",
    "strict_number",
]
