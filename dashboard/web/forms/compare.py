from datetime import datetime
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from dashboard.catalog.models import Repository
from dashboard.messages import translated
from dashboard.progress.failures import compare
from dashboard.runs.models import Platform, Run
from dashboard.web.views.pages import runs_of

RECENT_RUNS = 100


class CompareForm(forms.Form):
    first = forms.CharField(label=_("From"), widget=forms.Select, max_length=300)
    second = forms.CharField(label=_("to"), widget=forms.Select, max_length=300)
    change = forms.ChoiceField(
        required=False, widget=forms.HiddenInput, choices=[(kind, kind) for kind in compare.CHANGES]
    )

    def __init__(self, repository: Repository, data: Any) -> None:
        super().__init__(data or None, label_suffix="")
        self.runs = runs_of(repository)
        asked = [self.find(data.get(name, "")) for name in ("first", "second")]
        runs = dict.fromkeys([*self.runs[:RECENT_RUNS], *(r for r in asked if isinstance(r, Run))])
        choices = [
            (_("Runs"), [(f"run:{run.id}", label_of(run)) for run in runs]),
            (
                _("Latest on a platform"),
                [(f"platform:{p}", p.name) for p in Platform.objects.all()],
            ),
        ]
        sides = (f"run:{run.id}" for run in latest_pair(list(runs)))
        self.initial = dict(zip(("first", "second"), sides, strict=False))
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
                self.add_error(name, _("There is no run or platform '%(name)s'.") % {"name": typed})


def latest_pair(runs: list[Run]) -> list[Run]:
    """The last two runs that tested anything, with the one of the older commit first."""
    testing = [run for run in runs if run.modes and run.scratch != Run.Scratch.EXPLANATION]
    return sorted(testing[:2], key=age)


def age(run: Run) -> tuple[datetime, int, int]:
    return run.commit.committed_at, run.commit.depth, run.id


def label_of(run: Run) -> str:
    return f"{run} · {run.commit.sha[:7]} · {run.environment} · {translated(run.title)[:60]}"
