from dashboard.watch.models.bisections import Bisection, BisectionStep
from dashboard.watch.models.regressions import RegressedCell, Regression
from dashboard.watch.models.triage import Triage

__all__ = ["Bisection", "BisectionStep", "RegressedCell", "Regression", "Triage"]
