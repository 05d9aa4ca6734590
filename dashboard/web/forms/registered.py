"""Registers the tests that progress is measured over."""

from django import forms
from django.contrib.auth.models import User
from django.utils.translation import gettext_lazy as _

from dashboard.accounts import wordings as actions
from dashboard.accounts.models import record
from dashboard.catalog.models import Repository
from dashboard.catalog.registry import register
from dashboard.runs.branch.tracking import follow
from dashboard.runs.planning.starting import title_for
from dashboard.web.forms.fields import LinesField


class RegisterForm(forms.Form):
    patterns = LinesField(
        label=_("Directories, globs or files"),
        help_text=_("One on each line, such as test/dygraph_to_static or test/**/test_*_op.py"),
    )

    def save(self, repository: Repository, user: User) -> None:
        follow(repository)
        register(repository, self.cleaned_data["patterns"])
        record(user, actions.REGISTERED, title_for(self.cleaned_data["patterns"]))
