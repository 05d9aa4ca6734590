from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

from django.db.models import Count, Exists, Max, OuterRef, Q, QuerySet, Sum
from django.db.models.functions import Left

from dashboard.catalog.models import Repository, Test, TestFile
from dashboard.history import models as history
from dashboard.id_lists import JoinedIds, id_list
from dashboard.keeping import Versioned, kept
from dashboard.progress.filtering import names, query
from dashboard.progress.filtering.planning import ReadOnce
from dashboard.progress.filtering.text_matches import Found, TextMatches, found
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

# What these select changes only with the cells or the tip. A triage, say, changes by itself.
KEPT_KEYS = ("", "dir", "op", "family", "error", "values", "is")

M = TypeVar("M", Cell, Failure)


@dataclass(frozen=True)
class Filter(Versioned):
    """Selects cells. The matrix shows the tests that have one, and re-runs exactly these."""

    repository: Repository
    platform: Platform | None
    path: str = ""
    mode: str = ""
    state: str = ""
    q: str = ""
    hiding: bool = False  # leaves out the platform's hidden modes, unless it names them
    # Shared with the filters that are made from this one.
    _matches: dict[Platform | None, TextMatches] = field(
        default_factory=dict, compare=False, repr=False
    )
    _version: list[object] = field(default_factory=list, compare=False, repr=False)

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
        return self._of_found(
            cells.filter(
                ReadOnce(self._of_cells) if self.terms and self._of_cells else self._of_cells
            )
        )

    def tests(self) -> QuerySet[Test]:
        return Test.objects.filter(id__in=self.cells_of_tests().values("test"))

    def cells_of_tests(self) -> QuerySet[Cell]:
        """At least one cell of each test. With no cell to select, those of one mode will do."""
        return self.cells() if self._of_cells else self._of_found(self.all_cells(self.modes[0]))

    def failures(self) -> QuerySet[Failure]:
        """The failures of the selected cells, in every variant."""
        modes = [self.mode] if self.mode else self.modes
        own = Failure.objects.filter(platform=self.platform, mode__in=modes, file__in=self.files())
        if self.state or any(map(self._is_of_cells, self.terms)):
            return own.filter(ReadOnce(Q(cell__in=self.cells())))
        return self._of_found(own)

    def _of_found(self, rows: QuerySet[M]) -> QuerySet[M]:
        """Narrow cells or failures to the tests that were found, by their files' index."""
        if not self._found:
            return rows
        of_tests = ReadOnce(Q(test__in=id_list(self._found.tests)))
        return rows.filter(of_tests, file__in=id_list(self._found.files))

    @cached_property
    def _found(self) -> Found | None:
        """The terms that choose tests are run once, for all the queries of a page."""
        terms = [term for term in self.terms if not self._is_of_cells(term)]
        if not terms:
            return None
        if len(terms) == 1 and terms[0].is_word:
            return self.matches.named(terms[0].values[0])
        known, key = self.matches.by_terms, (self.path, *terms)
        if key not in known:
            known[key] = self.whole().with_terms(*terms)._meeting_terms()
        return known[key]

    @kept()
    def _meeting_terms(self) -> Found:
        return found(self, Q(*(term.holds(self._condition) for term in self.terms)))

    @property
    def _asks_only_cells(self) -> bool:
        return all(
            term.key in (*KEPT_KEYS, *self.target.known)
            and not (term.key == "is" and {*term.values} & {*week.WeeklyChange.values})
            for term in self.terms
        )

    def version(self) -> tuple[Any, ...] | None:
        """Of the tip, the registered files, their collections, and cells with all that they hold.

        Subtotals get new ids each time. The date tells a restored database's from these.
        """
        if not self._asks_only_cells:
            return None
        if not self._version:
            files = self.repository.files.filter(registered=True)
            sums = (
                files.aggregate(JoinedIds("id"), Max("repository__tip")),
                Subtotal.objects.aggregate(Sum("id"), Count("id"), Max("newest")),
                FileState.objects.aggregate(Sum("collection"), old=Sum("id", filter=Q(stale=True))),
            )
            self._version.extend(tuple(each.values()) for each in sums)
            # With platforms as columns, a filter selects on the others too.
            self._version.append(repr([*Platform.objects.values_list("id", "hidden_modes")]))
        # The tip may have moved since the request read its repository.
        return *self._version, self.repository.tip_id, *self.modes, *self.terms

    def whole(self, path: str | None = None) -> "Filter":
        """Every cell of the same modes under a path, by default its own."""
        other = replace(self, path=self.path if path is None else path, mode="", state="", q="")
        vars(other).update(target=self.target, modes=self.modes)
        return other

    @cached_property
    def matches(self) -> TextMatches:
        new = TextMatches(self.whole(path=""))
        return self._matches.setdefault(self.platform, new)

    @cached_property
    def causes_of_sentence(self) -> list[str]:
        return self.matches.causes_of_sentence(self.words)

    @cached_property
    def has_words_of_errors(self) -> bool:
        words = (term.values[0] for term in self.terms if not term.key)
        return any(map(self.matches.causes_with, words)) or bool(self.causes_of_sentence)

    def _is_of_cells(self, term: query.Term) -> bool:
        return term.key in OF_CELLS if term.key else self.has_words_of_errors

    @cached_property
    def _of_cells(self) -> Q:
        fields = {name: value for name in ("mode", "state") if (value := getattr(self, name))}
        terms = list(filter(self._is_of_cells, self.terms))
        words = Q(*(term.holds(self._of_cell) for term in terms if term.is_word))
        if self.causes_of_sentence:
            words |= self._failed(Q(cause__in=self.causes_of_sentence))
        others = Q(*(term.holds(self._of_cell) for term in terms if not term.is_word), **fields)
        return words & others

    def _of_cell(self, key: str, value: str) -> Q:
        if key:
            return self._condition(key, value)
        by_error = self._failed(Q(cause__in=self.matches.causes_with(value)))
        named = self.matches.named(value).tests
        return Q(test__in=id_list(named)) | by_error if named else by_error

    def _failed(self, condition: Q) -> Q:
        return Q(id__in=Failure.objects.filter(condition).values("cell"))

    def _condition(self, key: str, value: str) -> Q:
        match key:
            case "":
                return Q(id__in=id_list(self.matches.named(value).tests))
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
                return self._failed(self.matches.failing_with(value))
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
