"""Two runs or platforms, side by side."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from pirboard.dashboard.catalog.models import Repository, Test
from pirboard.dashboard.progress import compare as sides
from pirboard.dashboard.progress.filter import Filter
from pirboard.dashboard.progress.flakiness import name_of, what_differs
from pirboard.dashboard.runs.models import Environment, Platform, Run
from pirboard.dashboard.web.views.pages import paged, runs_of, show, with_repository

RECENT_RUNS = 100


class CompareForm(forms.Form):
    first = forms.CharField(label="From", widget=forms.Select, max_length=300)
    second = forms.CharField(label="to", widget=forms.Select, max_length=300)
    change = forms.ChoiceField(
        required=False, widget=forms.HiddenInput, choices=[(kind, kind) for kind in sides.CHANGES]
    )

    def __init__(self, repository: Repository, data: Any) -> None:
        super().__init__(data or None, label_suffix="")
        self.runs = runs_of(repository)
        asked = [self.find(data.get(name, "")) for name in ("first", "second")]
        runs = dict.fromkeys([*self.runs[:RECENT_RUNS], *(r for r in asked if isinstance(r, Run))])
        choices = [
            ("Runs", [(f"run:{run.id}", label_of(run)) for run in runs]),
            ("Latest on a platform", [(f"platform:{p}", p.name) for p in Platform.objects.all()]),
        ]
        self.initial = dict(zip(("second", "first"), (f"run:{r.id}" for r in runs), strict=False))
        for name in ("first", "second"):
            self.fields[name].widget.choices = choices

    def find(self, typed: str) -> Run | Platform | None:
        """Any run can be named in the address, however old."""
        kind, _, name = typed.partition(":")
        if kind == "run" and name.isdecimal() and len(name) < 18:
            return self.runs.filter(id=int(name)).first()
        known = Platform.objects.all() if kind == "platform" else ()
        return next((platform for platform in known if platform.name == name), None)

    def clean(self) -> None:
        for name in {"first", "second"} & self.cleaned_data.keys():
            typed = self.cleaned_data[name]
            self.cleaned_data[name] = self.find(typed)
            if self.cleaned_data[name] is None:
                self.add_error(name, f"There is no run or platform '{typed}'.")


def label_of(run: Run) -> str:
    return f"{run} at {run.commit.sha[:7]}, {run.environment}: {run.title[:60]}"


@require_safe
@with_repository
def compare(request: HttpRequest, repository: Repository) -> HttpResponse:
    asked = "first" in request.GET or "second" in request.GET
    form = CompareForm(repository, request.GET if asked else {})
    context = contents(request, repository, **form.cleaned_data) if form.is_valid() else {}
    return show(request, repository, "compare", form=form, **context)


def contents(
    request: HttpRequest,
    repository: Repository,
    first: Run | Platform,
    second: Run | Platform,
    change: str,
) -> dict[str, Any]:
    compared = sides.compare(side_of(repository, first), side_of(repository, second))
    page = paged(request, [each for each in compared.changes if change in ("", each.kind)])
    tests = Test.objects.select_related("file").in_bulk({each.test for each in page})
    environments = Environment.objects.in_bulk()
    return {
        "compared": compared,
        "kinds": [(k, words(k), sides.CHANGES[k], n) for k, n in compared.counts.items()],
        "change": change,
        "first": first,
        "second": second,
        "platform": second if isinstance(second, Platform) else second.environment.platform,
        "unfinished": [
            s
            for s in (first, second)
            if isinstance(s, Run) and s.jobs.exclude(status="done").exists()
        ],
        "page": page,
        "rows": [(c, words(c.kind), tests[c.test], nature(c, environments)) for c in page],
    }


def side_of(repository: Repository, side: Run | Platform) -> sides.Side:
    if isinstance(side, Run):
        return sides.side_of_run(side)
    return sides.side_of_platform(Filter(repository, side))


def words(kind: str) -> str:
    return kind.replace("_", " ")


def nature(change: sides.Change, environments: dict[int, Environment]) -> str:
    """What else may explain it: a wider tolerance, another platform, another build."""
    if not (change.before and change.after) or change.kind == "flaky":
        return ""
    if grown := sides.rescued_by(change):
        return f"only because {grown}"
    (commit, one), (other_commit, other) = change.before.source, change.after.source
    differing = what_differs(environments[one], environments[other], commit == other_commit)
    return name_of(differing) if differing not in ([], ["commit"]) else ""
