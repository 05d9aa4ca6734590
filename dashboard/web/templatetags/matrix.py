"""A test's cell in the matrix. A page has hundreds, which a template would render too slowly."""

from collections.abc import Iterator

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext as _

from dashboard.catalog.models import Test
from dashboard.links import link
from dashboard.messages import translated
from dashboard.runs.models import Cell, Result
from dashboard.runs.results.reasons import reason
from dashboard.web.templatetags.pirboard import chip, rerun
from dashboard.web.templatetags.watch import triage_of_cell

register = template.Library()


@register.simple_tag(takes_context=True)
def matrix_cell(context: template.RequestContext, test: Test, cell: Cell) -> str:
    place = {"platform": cell.platform, "mode": cell.mode}
    again = link("rerun-test", test.id, **place)
    return format_html(
        '<a href="{}" title="{}">{}</a>{} {}',
        link("test", test.id, **place),
        translated(reason(cell)),
        chip(cell.state),
        format_html_join("", ' <abbr title="{1}">{0}</abbr>', marks(context, cell)),
        rerun(context, again, f"{cell.id}-cell", what=f"{test.case} [{cell.mode}]")
        if cell.id
        else "",
    )


def marks(context: template.RequestContext, cell: Cell) -> Iterator[tuple[str, str]]:
    if triage := triage_of_cell(context, cell):
        yield "⚑\ufe0e", str(triage)
    if not (result := cell.result):
        return
    if cell.commit_id != context["repository"].tip_id:
        when = {"commit": cell.commit, "day": f"{cell.measured_at:%Y-%m-%d}"}
        yield "*", _("Measured at %(commit)s, on %(day)s") % when
    if result.proof == "proven" and result.checks_values is False:
        yield (
            "≈",
            _("Wrong numbers would not fail it.")
            + f" {Result.ValueCheck(result.value_check).label}",
        )
    if result.order_dependent:
        yield "†", _("Order dependent: it fails when run alone")
