"""Real results, stored as a worker would store them."""

import sys

import pytest

from dashboard.catalog.models import Test
from tests.support.world import collection

one_paddle = pytest.mark.parametrize(
    "paddle", [sys.executable], ids=["0"], indirect=True, scope="session"
)


def store(world, results, *cases, **where):
    """In every mode that they ran in."""
    chosen = [result for result in results.values() if result.case in cases or not cases]
    return world.run(results.collection, *chosen, **where)


def store_as(world, result, case, **where):
    """As another version of the same test."""
    renamed = result.model_copy(update={"case": case}, deep=True)
    for comparison in renamed.comparisons:
        comparison.site = comparison.site.replace(result.case, case)
    return world.run(collection(case, class_name=result.class_name), renamed, **where)


def address(case, page=""):
    return f"/tests/{Test.objects.get(case=case).id}/{page}"
