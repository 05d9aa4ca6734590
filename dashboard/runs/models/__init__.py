from pirboard.dashboard.runs.models.environments import CustomMode, Environment, Platform
from pirboard.dashboard.runs.models.jobs import Job, Run
from pirboard.dashboard.runs.models.latest import Cell, FileState, Flip, Subtotal
from pirboard.dashboard.runs.models.results import Collection, Result
from pirboard.dashboard.runs.models.schedules import Schedule
from pirboard.dashboard.runs.models.sites import Site
from pirboard.dashboard.runs.models.workers import Offer, Worker

__all__ = [
    "Cell",
    "Collection",
    "CustomMode",
    "Environment",
    "FileState",
    "Flip",
    "Job",
    "Offer",
    "Platform",
    "Result",
    "Run",
    "Schedule",
    "Site",
    "Subtotal",
    "Worker",
]
