import math
from typing import TYPE_CHECKING, Any

from django.db import models

STORED_NAN = -1.0

if TYPE_CHECKING:
    FloatField = models.FloatField[float | None, float | None]
else:
    FloatField = models.FloatField


def stored_figure(number: float | None) -> float | None:
    return STORED_NAN if number is not None and math.isnan(number) else number


class FigureField(FloatField):
    """A magnitude that may be NaN, infinite or not measured, each kept apart.

    SQLite would turn NaN into NULL, so it is stored as -1, which no magnitude can be.
    """

    def get_prep_value(self, value: Any) -> float | None:
        return stored_figure(super().get_prep_value(value))

    def from_db_value(self, value: float | None, *context: object) -> float | None:
        return math.nan if value == STORED_NAN else value
