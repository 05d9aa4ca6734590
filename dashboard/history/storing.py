"""Stores what each commit changed. A batch is one transaction, so a reading can resume."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

from django.db import connection, models, transaction

from dashboard.history import mainline
from dashboard.history.models import (
    Change,
    Gap,
    History,
    HistoryStep,
    Move,
    SourceFile,
    SourceTest,
    Tag,
    Tally,
    ToleranceChange,
    ToleranceUse,
)
from dashboard.history.source.enabled import TestKey
from dashboard.history.source.links import TestDifference, TestState
from dashboard.history.source.reader import CommitChanges, Reader
from dashboard.history.source.tree import Unread
from dashboard.history.subjects import CommitSubject, series_key

INSERT_ORDER: tuple[type[models.Model], ...]
INSERT_ORDER = (HistoryStep, SourceTest, Tag, ToleranceChange, ToleranceUse, Move, Tally, Gap)
TEST_FIELDS = ["file", "class_name", "case", "family", "modes"]


class Store:
    def __init__(self, history: History) -> None:
        self.history = history
        self.gaps = Gap.objects.filter(step__history=history)
        self.fallbacks = {(gap.path, gap.blob): gap.fallback for gap in self.gaps}
        self._rows: dict[type[models.Model], list[Any]] = defaultdict(list)
        self._tests: dict[str, dict[TestKey, SourceTest]] = {}
        self._updated: dict[int, SourceTest] = {}
        self._changes: list[tuple[HistoryStep, SourceTest, dict[str, Any]]] = []
        self._was_empty = not history.read

    def add(
        self, commit: mainline.LoggedCommit, changes: CommitChanges, is_start: bool = False
    ) -> HistoryStep:
        subject = CommitSubject.parse(commit.subject)
        facts = {key: getattr(subject, key) for key in ("title", "pr", "is_revert", "reverts")}
        step = HistoryStep(
            history=self.history, position=self.history.read, is_start=is_start, **facts
        )
        step.sha, step.committed_at, step.author = commit.sha, commit.committed_at, commit.author
        self.history.read += 1
        self._keep(step)
        self._keep(*(Tag(step=step, series=series_key(n), name=n) for n in subject.series))
        self._keep(*(Move(step=step, old=old, new=new) for new, old in changes.moves.items()))
        self._add_tests(step, changes.tests)
        self._add_tallies(step, changes.tests)
        self._add_tolerances(step, changes)
        return step

    def add_gaps(self, step: HistoryStep, gaps: Iterable[Unread]) -> None:
        for gap in gaps:
            if not gap.blob or (gap.path, gap.blob) not in self.fallbacks:
                self._keep(Gap(step=step, **gap._asdict()))
                self.fallbacks[gap.path, gap.blob] = gap.fallback

    def _add_tests(self, step: HistoryStep, differences: list[TestDifference]) -> None:
        # Every test gives up its old name first, since another may take that name.
        found = [self._take(difference) for difference in differences]
        for test, difference in zip(found, differences, strict=True):
            state = difference.after or difference.before
            assert state
            if difference.before != difference.after or not test.file:
                vars(test).update(_fields(state), exists=difference.after is not None)
                self._updated.update({test.id: test} if test.id else {})
            self._in_file(test.file)[state.name] = test
            self._changes.append((step, test, _change(difference)))

    def _take(self, difference: TestDifference) -> SourceTest:
        """The row of a test, removed from the index by name. A restored test keeps its old row."""
        state = difference.before or difference.after
        assert state
        known = self._in_file(state.name.file)
        if state.name in known and (difference.before or not known[state.name].exists):
            return known.pop(state.name)
        test = SourceTest(history=self.history)
        self._keep(test)
        return test

    def _in_file(self, file: str) -> dict[TestKey, SourceTest]:
        if file not in self._tests:
            stored = [] if self._was_empty else self.history.tests.filter(file=file)
            tests = sorted(stored, key=lambda test: (test.exists, test.id))
            self._tests[file] = {TestKey(file, test.class_name, test.case): test for test in tests}
        return self._tests[file]

    def _add_tallies(self, step: HistoryStep, differences: list[TestDifference]) -> None:
        counts: Counter[tuple[str, str, str]] = Counter()
        for before, after, *_ in differences:
            for state, sign in ((before, -1), (after, 1)):
                if state and before != after:
                    folder = posixpath.dirname(state.name.file)
                    counts[folder, state.family, str(state.modes)] += sign
        for (folder, family, modes), added in counts.items():
            if added:
                self._keep(Tally(step=step, folder=folder, family=family, modes=modes, added=added))

    def _add_tolerances(self, step: HistoryStep, changes: CommitChanges) -> None:
        for file, changed, names in changes.tolerances:
            fields = {**changed._asdict(), "loosened": changed.is_loosened}
            row = ToleranceChange(step=step, file=file, **fields)
            tests = (self._in_file(name.file)[name] for name in names)
            self._keep(row, *(ToleranceUse(tolerancechange=row, test=test) for test in tests))

    def _keep(self, *rows: models.Model) -> None:
        for row in rows:
            self._rows[type(row)].append(row)

    @transaction.atomic
    def save(self, reader: Reader) -> None:
        for model in INSERT_ORDER:
            model._default_manager.bulk_create(self._rows.pop(model, []), batch_size=2000)
        _upsert(SourceTest, self._updated.values(), ["id"], [*TEST_FIELDS, "exists"])
        _insert_changes([row | {"step_id": s.id, "test_id": t.id} for s, t, row in self._changes])
        self._updated.clear()
        self._changes.clear()
        save_files(self.history, reader)
        self.history.save()
        self.history.repository.touch()


def save_files(history: History, reader: Reader) -> None:
    present = reader.touched & reader.tree.files.keys()
    changed = present & reader.importers.changed
    files = [SourceFile(history=history, path=p, needs=reader.importers.needed[p]) for p in changed]
    _upsert(SourceFile, files, ["history", "path"], ["needs"])
    history.files.filter(is_searched=True, path__in=present).update(is_searched=False)
    history.files.filter(path__in=reader.touched - present).delete()
    reader.touched.clear()
    reader.importers.changed.clear()


def save_searched(files: list[SourceFile]) -> None:
    _upsert(SourceFile, files, ["id"], ["suspects", "borrowed", "is_searched"])


def _upsert(model: Any, rows: Iterable[Any], unique: list[str], fields: list[str]) -> None:
    """Insert or update rows. It is many times quicker than bulk_update."""
    options = {"update_conflicts": True, "unique_fields": unique, "update_fields": fields}
    model.objects.bulk_create(rows, batch_size=2000, **options)


def _fields(state: TestState) -> dict[str, str]:
    return dict(zip(TEST_FIELDS, (*state.name, state.family, str(state.modes)), strict=True))


def _change(difference: TestDifference) -> dict[str, Any]:
    before, after, edited, cause, *_ = difference
    state = after or before
    assert state
    old = before.name if before else state.name
    return _fields(state) | {
        "kind": "changed" if before and after else "added" if after else "removed",
        "old_modes": str(before.modes) if before else "",
        "cause": cause,
        "edited": edited,
        "old_file": old.file if old.file != state.name.file else "",
        "old_name": "::".join(old[1:]) if old[1:] != state.name[1:] else "",
    }


def _insert_changes(rows: list[dict[str, Any]]) -> None:
    """Insert by SQL. As model instances, Paddle's 200,000 changes would add a tenth to the time."""
    if not rows:
        return
    columns = ", ".join(map(connection.ops.quote_name, rows[0]))
    values = ", ".join(["%s"] * len(rows[0]))
    with connection.cursor() as cursor:
        statement = f"INSERT INTO {Change._meta.db_table} ({columns}) VALUES ({values})"
        cursor.executemany(statement, [list(row.values()) for row in rows])


@transaction.atomic
def delete(history: History) -> None:
    """The large tables go first, in one statement each, which is quicker than the cascade."""
    Change.objects.filter(step__history=history).delete()
    ToleranceUse.objects.filter(test__history=history).delete()
    history.delete()


@transaction.atomic
def rewind(history: History, kept: int) -> None:
    """Forget all but the first `kept` steps, as after a force-push."""
    later = Change.objects.filter(step__history=history, step__position__gte=kept)
    tests = history.tests.filter(id__in=later.values("test")).in_bulk() if kept else {}
    history.steps.filter(position__gte=kept).delete()
    history.tests.filter(changes=None).delete()
    restored = {}
    remaining = Change.objects.filter(step__history=history).order_by("step__position")
    for test, kind, *values in remaining.values_list("test", "kind", *TEST_FIELDS) if tests else ():
        if test in tests:
            restored[test] = tests[test]
            vars(tests[test]).update(
                zip(TEST_FIELDS, values, strict=True), exists=kind != "removed"
            )
    _upsert(SourceTest, restored.values(), ["id"], [*TEST_FIELDS, "exists"])
    history.files.all().delete()
    history.read = kept
    history.save()
