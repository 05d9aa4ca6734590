from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.urls import reverse
from ninja import Query, Router

from dashboard.api.common import Fields, Page, Paged, current_repository
from dashboard.api.runs import RunDetail, detail
from dashboard.progress.overview.mode_results import results_with_origin
from dashboard.runs.explaining import queries, starting
from dashboard.runs.models import Explanation, Result
from dashboard.web.access import actor

router = Router(tags=["Numerics"])


def result_of(pk: int) -> Result:
    return get_object_or_404(results_with_origin(), id=pk, commit__repository=current_repository())


@router.post("/results/{int:result}/explain", response=RunDetail)
def explain_result(request: HttpRequest, result: int) -> Fields:
    """Start a run that names the operator behind the result's diff."""
    return detail(starting.explain([result_of(result)], actor(request)))


@router.get("/results/{int:result}/explanations", response=Page[dict[str, Any]])
def list_explanations(request: HttpRequest, result: int, asked: Query[Paged]) -> Fields:
    """One for each variant, as in `pirboard explain --json`. `script` is an address on the site."""

    def fill(found: list[Explanation]) -> list[Fields]:
        script = {e.id: reverse("explanation-script", args=[e.id]) for e in found if e.has_script}
        return [each.document() | {"script": script.get(each.id)} for each in found]

    return asked.of(queries.explained([result_of(result)])[result].explanations, fill)
