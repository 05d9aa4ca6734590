from dashboard.watch.models.bisections import Bisection, BisectionStep
from dashboard.watch.models.regressions import RegressedCell, Regression

__all__ = ["Bisection", "BisectionStep", "RegressedCell", "Regression"]
