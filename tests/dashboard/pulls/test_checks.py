"""A check's life on the site, with no GitHub."""

import pytest
from django.core.cache import cache

from dashboard.accounts.models import Action, Role
from dashboard.pulls import checks, concluding, pushes
from dashboard.pulls.models import Check
from dashboard.runs.jobs import leases
from dashboard.runs.models import CallSite, Cell, Environment, Job, Platform, Run
from dashboard.runs.results import cells
from runner import MODES
from tests.dashboard.pulls.test_findings import FAIL, PASS, SOURCE, compared
from tests.support.checks import branch, finish, in_all_modes, report
from tests.support.world import FILE, collection, new_claim, result


@pytest.fixture
def ask(world, maintainer):
    def ask(typed="work", **form):
        response = maintainer.post("/pulls/", {"pull": typed} | form)
        return Check.objects.first() if response.status_code == 302 else response.text

    branch(world, {FILE: "edited = 1"})
    return ask


def test_with_no_baseline_a_failure_is_unknown_and_a_rerun_gets_one(world, ask, maintainer):
    check = ask()
    leases.cancel(check.base_run)
    finish(world, check, [], [FAIL])
    assert (check.verdict, check.findings.first().change) == ("incomplete", "unknown")
    assert (
        "Run it again, to get the results that are missing"
        in maintainer.get(check.get_absolute_url()).text
    )
    maintainer.post(f"/checks/{check.id}/again/")
    assert finish(world, Check.objects.first(), [PASS], [FAIL]).verdict == "failure"


def test_the_baseline_is_never_an_earlier_push_and_progress_never_moves(world, ask):
    world.run(PASS)
    before = list(Cell.objects.values()), list(CallSite.objects.values())
    first = finish(world, ask(), [PASS], [FAIL])
    world.checkout.git(
        "branch",
        "-f",
        "work",
        world.checkout.git("commit-tree", "-p", "work", "-m", "More", "work^{tree}"),
    )
    second = finish(world, ask(), [FAIL], [compared(1, 1e-8)])
    assert (first.verdict, second.verdict, second.base_run) == ("failure", "failure", None)
    world.checkout.git("merge", "-q", "--ff-only", "work")
    world.advance()
    cells.rebuild(world.repository.files.get(path=FILE))
    assert world.states() == {"test_x": "migrated"}
    assert (Cell.objects.count(), list(CallSite.objects.values())) == (len(before[0]), before[1])


def test_a_baseline_from_another_build_is_not_equal(world, ask):
    world.run(PASS)
    world.upgrade("newer")
    world.queue(paddle="newer")
    assert ask().base_run.environment.paddle == "newer"


def test_a_rerun_does_not_hide_the_failure_before_it(world, ask, maintainer):
    check = finish(world, ask(), [PASS], [FAIL])
    maintainer.post(f"/checks/{check.id}/again/")
    assert finish(world, Check.objects.first(), [], [PASS]).findings.first().change == "flaky"


def test_a_lost_job_is_not_a_failure_and_not_a_success(world, ask):
    check = ask()
    Job.objects.filter(run=check.head_run).update(status="lost", error="Its worker stopped.")
    leases.sweep()
    finish(world, check, [PASS], [])
    assert (check.verdict, check.findings.first().change) == ("incomplete", "unknown")


def test_a_double_click_starts_one_check_and_a_new_push_cancels_it(world, ask):
    first = ask()
    assert ask() == first
    branch(world, {FILE: "again = 1"})
    second = ask()
    first.refresh_from_db()
    assert (first.status, first.head_run.jobs.get().status) == ("superseded", "cancelled")
    assert finish(world, second, [PASS], [PASS]).verdict == "success"


def test_source_changes_are_untested_until_their_wheels_appear(world, ask, tmp_path, signed_in):
    platform = Platform.objects.get()
    template = {f"{platform.id}-wheel_template": f"{tmp_path}/{{sha}}.whl"}
    assert signed_in(Role.ADMINISTRATOR).post("/admin/checks/", template).status_code == 302
    head = branch(world, {FILE: "edited = 1", "paddle/a.cc": ""})
    check = finish(world, ask(), [PASS], [PASS])
    assert (check.verdict, check.sentence) == ("incomplete", "Source changes were not tested.")
    for sha in (world.first, head):
        (tmp_path / f"{sha}.whl").touch()
    cache.clear()
    pushes.use_new_wheels(world.repository)
    check = Check.objects.first()
    assert [run.environment.paddle_commit for run in check.runs] == [head, world.first]
    assert finish(world, check, [PASS], [PASS]).verdict == "success"


def test_a_wrong_wheel_ends_the_whole_run_at_once(world, ask, tmp_path):
    Platform.objects.update(wheel_template=f"{tmp_path}/{{sha}}.whl")
    (tmp_path / f"{world.first}.whl").touch()
    check = ask(tests="test/unit/helper.py")
    world.finish(leases.claim(new_claim(), world.worker).lease, "refused", "It was built from abc.")
    assert set(check.head_run.jobs.values_list("status", "error")) == {
        ("lost", "It was built from abc.")
    }


@pytest.mark.parametrize(
    "template", ["https://a.org/x.whl", "https://a.org/{sha}/{pr}", "ftp://a/{sha}", "{sha}"]
)
def test_only_an_administrator_sets_a_wheel_address_and_only_a_sound_one(
    world, signed_in, template
):
    form = {f"{Platform.objects.get().id}-wheel_template": template}
    assert signed_in(Role.MAINTAINER).post("/admin/checks/", form).status_code == 403
    assert "errorlist" in signed_in(Role.ADMINISTRATOR).post("/admin/checks/", form).text


@pytest.mark.parametrize(
    "typed", ["7", "#7", "ＰＲ ７", "https://github.com/PaddlePaddle/Paddle/pull/7/files"]
)
def test_a_number_runs_only_once_its_commit_is_approved(world, ask, maintainer, signed_in, typed):
    world.checkout.git("update-ref", "refs/pull/7/head", "work")
    check = ask(typed)
    assert signed_in(Role.VIEWER).post(f"/checks/{check.id}/approve/").status_code == 403
    assert (check.status, Run.objects.count()) == ("unapproved", 0)
    maintainer.post(f"/checks/{check.id}/approve/")
    check.refresh_from_db()
    assert check.head_run.untrusted
    assert Action.objects.filter(
        actor="maintainer", verb="approved", subject=f"{check.head.sha} of #7"
    )


@pytest.mark.parametrize(
    "typed, words",
    [
        ("nope", "no commit"),
        ("--all", "no commit"),
        ("8", "a pull request 8"),
        ("main", "nothing to check"),
    ],
)
def test_a_wrong_name_is_explained(ask, typed, words):
    assert words in ask(typed)


def test_the_pages_show_names_as_text(world, ask, maintainer):
    world.run(PASS)
    check = ask()
    check.pull.title = "<script>"
    check.pull.save()
    report(world, check.head_run, [result(outcome="fail", cause="<img>"), result("<b>")])
    pushes.advance_all(world.repository)
    test = Cell.objects.first().test
    for url in ("/pulls/", check.get_absolute_url(), f"/tests/{test.id}/"):
        page = maintainer.get(url).text
        assert "&lt;script&gt;" in page and "<img>" not in page and "::<b>" not in page
        assert "newly fails in an enabled mode" in page or "new failure</span> pir" in page


def test_leaving_out_a_picked_file_is_never_a_success(world, ask):
    check, picks = checks.plan(
        world.repository, "main", "work", list(MODES.values()), ["test/unit/helper.py"]
    )
    checks.save(check, checks.only_named(check, picks))
    checks.start(check, *checks.builds(check, Environment.objects.get(), "", ""), Run.Origin.SITE)
    finish(world, check, [PASS], [PASS])
    concluding.conclude(check)
    assert (check.verdict, check.gaps) == (
        "incomplete",
        [["Files that it affects were left out.", FILE]],
    )


def test_stored_text_is_chinese_on_a_page_and_english_in_the_api(world, ask, maintainer):
    check = finish(world, ask(), [PASS, result("test_y")], [PASS])
    chinese = {"Accept-Language": "zh-CN"}
    page = maintainer.get(check.get_absolute_url(), headers=chinese).text
    for text in ("需要审查", "检查变弱了：1 个单测已删除。", "单测已被删除。", "被修改"):
        assert text in page
    answer = maintainer.get(f"/api/v1/checks/{check.id}", headers=chinese).json()
    assert answer["sentence"] == "Checking got weaker: 1 test removed."


def test_only_a_named_test_runs_though_its_whole_file_was_picked(world, ask):
    branch(world, {FILE: f"{SOURCE}    def test_y(self): pass\n"})
    named = [f"{FILE}::TestA::test_x"]
    check, picks = checks.plan(world.repository, "main", "work", list(MODES.values()), named)
    checks.save(check, checks.only_named(check, picks))
    checks.start(check, *checks.builds(check, Environment.objects.get(), "", ""), Run.Origin.SITE)
    assert [each.case for each in check.head_run.jobs.get().job_spec().selectors] == ["test_x"]
    finish(world, check, [PASS], [collection("test_x", "test_y"), *in_all_modes(PASS)])
    concluding.conclude(check)
    assert (check.verdict, check.remedies) == ("incomplete", ["Run it without --only."])
