from dashboard.watch.models.bisections import Bisection, BisectionStep
from dashboard.watch.models.notices import Address, Delivery, Notice
from dashboard.watch.models.regressions import RegressedCell, Regression
from dashboard.watch.models.tallies import CommitTally
from dashboard.watch.models.triage import Triage

__all__ = [
    "Address",
    "Bisection",
    "BisectionStep",
    "CommitTally",
    "Delivery",
    "Notice",
    "RegressedCell",
    "Regression",
    "Triage",
]
