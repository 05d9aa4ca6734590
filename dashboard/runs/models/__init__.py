from dashboard.runs.models.call_sites import CallSite
from dashboard.runs.models.environments import CustomMode, Environment, Platform
from dashboard.runs.models.explanations import Explanation, ExplanationRequest
from dashboard.runs.models.jobs import Job, Run
from dashboard.runs.models.latest import Cell, Failure, FileState, Flip, Subtotal
from dashboard.runs.models.operators import OperatorSet, OperatorUse
from dashboard.runs.models.results import Collection, Result
from dashboard.runs.models.schedules import Schedule
from dashboard.runs.models.workers import Offer, Worker

__all__ = [
    "Cell",
    "Collection",
    "CustomMode",
    "Environment",
    "Explanation",
    "ExplanationRequest",
    "Failure",
    "FileState",
    "Flip",
    "Job",
    "Offer",
    "OperatorSet",
    "OperatorUse",
    "Platform",
    "Result",
    "Run",
    "Schedule",
    "CallSite",
    "Subtotal",
    "Worker",
]
