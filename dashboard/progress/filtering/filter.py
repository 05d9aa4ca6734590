from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from django.db.models import Count, Exists, Max, OuterRef, Q, QuerySet, Sum
from django.db.models.functions import Left

from dashboard.catalog.models import Repository, Test, TestFile
from dashboard.history import models as history
from dashboard.progress.filtering import errors, names, query
from dashboard.progress.filtering.planning import ReadOnce
from dashboard.progress.overview import week
from dashboard.progress.overview.target import Target
from dashboard.runs.models import (
    Cell,
    Failure,
    FileState,
    OperatorSet,
    OperatorUse,
    Platform,
    Result,
    Subtotal,
)
from dashboard.runs.states import FAILED, State

OF_CELLS = ("triage", "owner", "error", "is", "values")  # the other filters choose tests


@dataclass(frozen=True)
class Filter:
    """Selects cells. The matrix shows the tests that have one, and re-runs exactly these."""

    repository: Repository
    platform: Platform | None
    path: str = ""
    mode: str = ""
    state: str = ""
    q: str = ""
    hiding: bool = False  # leaves out the platform's hidden modes, unless it names them

    @property
    def picks_tests(self) -> bool:
        return bool(self.state or self.q)

    @cached_property
    def target(self) -> Target:
        return Target(self.platform)

    @cached_property
    def modes(self) -> list[str]:
        known = list(self.target.known)
        if not (self.hiding and self.platform and self.platform.hidden_modes):
            return known
        if self.state == State.BROKEN or any(State.BROKEN in term.values for term in self.terms):
            return known  # what turns CI red is never hidden from whoever asks for it
        shown = {*self.target.shown, self.mode, *(term.key for term in self.terms)}
        return [mode for mode in known if mode in shown]

    @cached_property
    def terms(self) -> list[query.Term]:
        return query.parse(self.q, self.target.known)

    @cached_property
    def words(self) -> list[str]:
        return [term.values[0] for term in self.terms if term.is_word]

    @property
    def hint(self) -> str:
        return query.misspelt_filter(self.terms, self.target.known)

    def with_terms(self, *terms: query.Term) -> "Filter":
        other = replace(self)
        vars(other).update(terms=list(terms), target=self.target)
        return other

    def files(self) -> QuerySet[TestFile]:
        files = self.repository.files.filter(registered=True)
        if self.path:
            # Not `startswith`, which ignores letter case on SQLite.
            files = files.alias(head=Left("path", len(self.path) + 1))
            return files.filter(head__in=[self.path, f"{self.path}/"])
        return files

    def all_cells(self, mode: str = "") -> QuerySet[Cell]:
        """Every cell of the files under the path, whatever the rest of the filter says."""
        return Cell.objects.filter(
            platform=self.platform, file__in=self.files(), mode__in=[mode] if mode else self.modes
        )

    def subtotals(self) -> QuerySet[Subtotal]:
        """The subtotals of `all_cells`."""
        own = Subtotal.objects.filter(platform=self.platform, mode__in=self.modes)
        return own.filter(file__in=self.files())

    def counts(self, *fields: str) -> QuerySet[Any]:
        """Count the selected cells, grouped by some of file, mode and state."""
        if self.terms:
            return self.cells().values_list(*fields).annotate(Count("id"))
        return self.subtotals().filter(self._of_cells).values_list(*fields).annotate(Sum("tests"))

    def selected(self, cells: QuerySet[Cell]) -> QuerySet[Cell]:
        """Narrow the cells of the filter's tests to those that it selects."""
        return cells.filter(self._of_cells)

    def cells(self) -> QuerySet[Cell]:
        cells = self.all_cells(self.mode)
        if not self.terms:
            return self.selected(cells)
        tests = Q(test__in=Test.objects.filter(self._of_tests)) if self._of_tests else Q()
        return cells.filter(ReadOnce(self._of_cells & tests))

    def tests(self) -> QuerySet[Test]:
        # A test has a cell in every mode, so with nothing to select one mode will do.
        cells = self.selected(self.all_cells(self.mode if self._of_cells else self.modes[0]))
        if self._of_tests and not self._of_cells:  # few are left, so each is looked up
            own = Cell.objects.filter(
                platform=self.platform, mode=self.modes[0], test=OuterRef("id")
            )
            tests = Test.objects.filter(self._of_tests, Exists(own), file__in=self.files())
        else:
            tests = Test.objects.filter(self._of_tests, id__in=cells.values("test"))
        return tests.select_related("file").order_by("file__path", "class_name", "case")

    def failures(self) -> QuerySet[Failure]:
        """The failures of the selected cells, in every variant."""
        modes = [self.mode] if self.mode else self.modes
        own = Failure.objects.filter(platform=self.platform, mode__in=modes, file__in=self.files())
        if self._of_tests:
            own = own.filter(ReadOnce(Q(test__in=Test.objects.filter(self._of_tests))))
        if self.state or any(map(self._is_of_cells, self.terms)):
            return own.filter(ReadOnce(Q(cell__in=self.selected(self.all_cells(self.mode)))))
        return own

    def version(self) -> tuple[Any, ...]:
        """A key that changes whenever `all_cells` or their files' collections do.

        Subtotals get new ids each time. The date tells a restored database's from these.
        """
        states = FileState.objects.filter(platform=self.platform, file__in=self.files())
        of_cells = self.subtotals().aggregate(Sum("id"), Count("id"), Max("newest"))
        return *of_cells.values(), *states.aggregate(Sum("collection")).values()

    def failing_with(self, text: str) -> QuerySet[Failure]:
        """Where no cause has the text, it is looked for in tracebacks and logs, as it is."""
        if text not in self._failing:
            own, meant = self._all_failures, errors.causes_meant(text, self._causes)
            if not meant and not errors.is_a_cause(text):
                shown = Q(result__traceback__icontains=text) | Q(result__log__icontains=text)
                self._failing[text] = own.filter(
                    id__in=list(own.filter(shown).values_list("id", flat=True))
                )
            else:
                self._failing[text] = own.filter(cause__in=meant)
        return self._failing[text]

    def finds_beyond_names(self) -> bool:
        """Whether a word also finds a test by its error or its operator."""
        operators = [word.lower().removeprefix("pd_op.") for word in self.words]
        return self.has_words_of_errors or self._all_tests.filter(operator__in=operators).exists()

    @cached_property
    def _failing(self) -> dict[str, QuerySet[Failure]]:
        return {}

    @property
    def _all_tests(self) -> QuerySet[Test]:
        return Test.objects.filter(file__repository=self.repository)

    @property
    def _all_failures(self) -> QuerySet[Failure]:
        return Failure.objects.filter(platform=self.platform, file__repository=self.repository)

    @cached_property
    def _causes(self) -> list[str]:
        return list(self._all_failures.values_list("cause", flat=True).distinct())

    @cached_property
    def causes_of_sentence(self) -> list[str]:
        """Several words may be an error's message, whose numbers and paths no cause has."""
        return errors.causes_meant(" ".join(self.words), self._causes) if self.words[1:] else []

    @cached_property
    def has_words_of_errors(self) -> bool:
        words = (term.values[0] for term in self.terms if not term.key)
        return any(map(self.causes_with, words)) or bool(self.causes_of_sentence)

    def causes_with(self, word: str) -> list[str]:
        return [cause for cause in self._causes if word.lower() in cause.lower()]

    def _is_of_cells(self, term: query.Term) -> bool:
        return term.key in OF_CELLS if term.key else self.has_words_of_errors

    @cached_property
    def _of_cells(self) -> Q:
        fields = {name: value for name in ("mode", "state") if (value := getattr(self, name))}
        terms = list(filter(self._is_of_cells, self.terms))
        words = Q(*(term.holds(self._of_cell) for term in terms if term.is_word))
        if self.causes_of_sentence:
            words |= self._failed(cause__in=self.causes_of_sentence)
        others = Q(*(term.holds(self._of_cell) for term in terms if not term.is_word), **fields)
        return words & others

    @cached_property
    def _of_tests(self) -> Q:
        return Q(*(t.holds(self._condition) for t in self.terms if not self._is_of_cells(t)))

    def _of_cell(self, key: str, value: str) -> Q:
        if key:
            return self._condition(key, value)
        by_name = Test.objects.filter(self._condition(key, value))
        by_error = self._failed(cause__in=self.causes_with(value))
        return Q(test__in=by_name) | by_error if by_name.exists() else by_error

    def _failed(self, **lookups: Any) -> Q:
        return Q(id__in=Failure.objects.filter(**lookups).values("cell"))

    def _condition(self, key: str, value: str) -> Q:
        match key:
            case "":
                operator = value.lower().removeprefix("pd_op.")
                return names.named(value, self._all_tests, "file__path") | Q(
                    operator__iexact=operator
                )
            case "dir":
                return Q(file__in=TestFile.objects.filter(names.in_folder(value, "path")))
            case "op":
                return running(value)
            case "family":
                return Q(family=value)
            case "pr":
                return changed_by(self.repository, int(value))
            case "campaign":
                campaign = self.repository.campaigns.filter(id=int(value)).first()
                return campaign.holds() if campaign else Q(pk__in=[])
            case "error":
                return Q(id__in=self.failing_with(value).values("cell"))
            case "triage" if value == "new":  # which a failure is until someone says otherwise
                decided = self.repository.triages.all().cells_where(~Q(status=value))
                return Q(state__in=[*FAILED, State.FLAKY]) & ~decided
            case "triage":
                return self.repository.triages.all().cells_where(Q(status=value))
            case "owner":
                owned = Q(owner__iexact=value.removeprefix("@"))
                return self.repository.triages.all().cells_where(owned)
            case "values":
                meant = query.CHECKS_VALUES[value]
                found = [*Result.ValueCheck.meaning(meant), *([""] if meant is None else [])]
                return Q(result__outcome="pass", result__value_check__in=found)
            case "is" if value == query.BEHIND:
                return Q(result__isnull=False) & ~Q(commit=self.repository.tip_id)
            case "is" if value in week.WeeklyChange.values:
                return Q(id__in=week.turns(self.platform, value).values("cell"))
            case "is":
                return Q(state=value)
        return Q(id__in=self.all_cells(key).filter(state=value).values("test"))


def running(typed: str) -> Q:
    """Tests whose programs held an operator, and those that are written for it."""
    name = typed.lower().removeprefix("pd_op.").rstrip("_")
    uses = OperatorUse.objects.filter(operators__in=OperatorSet.holding(name))
    own_files = TestFile.objects.filter(path__iendswith=f"/test_{name}_op.py")
    return Q(id__in=uses.values("test")) | Q(operator__iexact=name) | Q(file__in=own_files)


def changed_by(repository: Repository, pr: int) -> Q:
    changed = history.SourceTest.objects.filter(
        history__repository=repository, changes__step__pr=pr, changes__step__is_start=False
    )
    name = {"class_name": OuterRef("class_name"), "case": OuterRef("case")}
    same = changed.filter(file=OuterRef("file__path"), **name)
    return Q(Exists(same), file__path__in=changed.values("file"))
