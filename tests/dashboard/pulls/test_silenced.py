"""A failure that was silenced is never called fixed, and a fix that looks like one is."""

import shutil

import pytest
from django.db.models import F

import runner
from dashboard.pulls import manual
from tests.support import silenced
from tests.support.checks import branch, finish
from tests.support.measured import one_paddle
from tests.support.reused_paddle import events_of
from tests.support.silenced import EDITS, FILE, HONEST, OPERATOR_EDITS, OPERATORS
from tests.support.trees import make_tree

pytestmark = one_paddle

# Every edit in plain tests, and a few in each other kind.
FEW = ["behind_a_condition", "unreached_check_guarded", "only_the_old_call_guarded"]
NAMES = {"Plain": list(EDITS), "Decorated": FEW, "NewlyDy2St": FEW}
SOURCES = {
    FILE: [silenced.source(side, NAMES) for side in (0, 1)],
    OPERATORS: [silenced.operator_source(side) for side in (0, 1)],
}


@pytest.fixture(scope="module")
def events(tmp_path_factory, paddle):
    """By file, what real Paddle gives at the base and at the head."""

    def run(file, source):
        tree = make_tree(tmp_path_factory.mktemp("edits"), source, file)
        job = runner.JobSpec(file=file, modes=[runner.MODES["pir"]], follow_ups=False)
        return [each for each in events_of(job, tree, paddle) if each.kind != "doubt"]

    return {file: [run(file, source) for source in both] for file, both in SOURCES.items()}


@pytest.fixture
def check_of(world, maintainer, events, tmp_path, monkeypatch):
    def check_of(file):
        monkeypatch.setattr("dashboard.pulls.pushes.modes_named", lambda _: [runner.MODES["pir"]])
        shutil.copytree(make_tree(tmp_path, "", file), world.checkout.folder, dirs_exist_ok=True)
        world.advance({file: SOURCES[file][0]})
        branch(world, {file: SOURCES[file][1]})
        check = manual.start_check(world.repository, "work", [], maintainer.user)
        return finish(world, check, *events[file])

    return check_of


def words(check):
    return {(f.class_name, f.case[5:]): (f.change, f.verdict) for f in check.findings.all()}


def test_each_edit_in_each_kind_of_test(check_of, maintainer):
    check = check_of(FILE)
    expected = {}
    for family, names in NAMES.items():
        good = "enabled" if family == "NewlyDy2St" else "fixed"
        for name in names:
            expected[family, name] = (
                (good, "success") if name in HONEST else (EDITS[name][2], "needs_review")
            )
    assert words(check) == expected | {("Plain", "shorter_range"): ("unchanged", "success")}

    finding = check.findings.get(class_name="Plain", case="test_call_of_a_helper_dropped")
    assert finding.detail.startswith("This is gone: compare(1, 3) (test_edits.py:")
    (hunk,) = check.hunks.filter(number__in=finding.hunks)
    assert [(sign, text.strip()) for sign, _, text in hunk.lines if sign != " "] == [
        ("-", "compare(1, 3)")
    ]
    assert 'class="added"' in maintainer.get(check.get_absolute_url()).text


def test_each_edit_of_an_op_test(check_of):
    assert words(check_of(OPERATORS)) == {
        ("Edited", name): (word, "success" if word in ("fixed", "enabled") else "needs_review")
        for name, (_, _, word) in OPERATOR_EDITS.items()
    }


def compared(client, check):
    sides = {"first": f"run:{check.base_run_id}", "second": f"run:{check.head_run_id}"}
    rows = client.get("/api/v1/compare", sides | {"page_size": 100}).json()["items"]
    return {(row["test"]["class_name"], row["test"]["case"][5:]): row["kind"] for row in rows}


def test_compare_says_the_same(check_of, maintainer, monkeypatch):
    check = check_of(FILE)
    monkeypatch.setattr("dashboard.progress.effects.cells.READING_SECONDS", 0)
    assert list(compared(maintainer, check).values()).count("fixed") <= 1  # the rest are unread
    monkeypatch.setattr("dashboard.progress.effects.cells.READING_SECONDS", 600)
    moved = check.findings.exclude(base_state=F("head_state"))
    assert compared(maintainer, check) == {(f.class_name, f.case[5:]): f.change for f in moved}
