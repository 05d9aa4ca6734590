from pirboard.dashboard.runs.models.environments import (
    CustomMode,
    Environment,
    Offer,
    Platform,
    Worker,
)
from pirboard.dashboard.runs.models.jobs import Job, Run
from pirboard.dashboard.runs.models.latest import Cell, FileState
from pirboard.dashboard.runs.models.results import Collection, Result

__all__ = [
    "Cell",
    "Collection",
    "CustomMode",
    "Environment",
    "FileState",
    "Job",
    "Offer",
    "Platform",
    "Result",
    "Run",
    "Worker",
]
