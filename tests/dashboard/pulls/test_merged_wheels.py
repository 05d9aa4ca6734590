"""CI builds a pull request merged with the newest commit of its base branch."""

import pytest
from django.core.cache import cache

from dashboard.accounts.models import Action
from dashboard.pulls import pushes
from dashboard.pulls.models import Check
from dashboard.runs.jobs import leases
from dashboard.runs.models import Platform, Result
from dashboard.web.reproduce import command_for
from runner.worker.wordings import OTHER_COMMIT
from tests.dashboard.api.test_api import Api
from tests.dashboard.pulls.test_findings import FAIL, IMPORT_ERROR, PASS
from tests.support.checks import finish, report
from tests.support.rounds import tick
from tests.support.world import FILE, result

pytestmark = pytest.mark.one_database

ONLY_IN_CI = "c1" * 20


class Ci:
    """Pull request 1 changes Paddle's source, and the base branch has moved on since."""

    def __init__(self, world, github, folder):
        self.world, self.github, self.folder = world, github, folder
        Platform.objects.update(
            wheel_template=f"{folder}/0-{{sha}}.whl",
            pull_wheel_template=f"{folder}/{{pr}}-{{sha}}.whl",
        )
        self.head = github.push(1, {FILE: "edited = 1", "paddle/a.cc": ""})
        self.newer = self.move_on({"paddle/other.cc": "", "test/unit/test_other.py": ""})
        for name in (f"0-{world.first}", f"0-{self.newer}", f"1-{self.head}"):
            (folder / f"{name}.whl").touch()

    def move_on(self, files):
        sha = self.world.advance(files)
        self.github.hosted.git("fetch", "-q", self.world.checkout.folder, "main:main")
        return sha

    def published_merge(self, base, extra=None):
        hosted = self.github.hosted
        hosted.git("checkout", "-q", "--detach", base)
        hosted.git("merge", "--no-ff", "--no-edit", self.head)
        sha = hosted.commit(extra) if extra else hosted.git("rev-parse", "HEAD")
        hosted.git("update-ref", "refs/pull/1/merge", sha)
        return sha

    def wheel_says(self, commit):
        """A worker refuses the wheel for naming this commit. Returns the newest check."""
        check = tick(poll=True)
        lease = self.world.claim(check.head_run.jobs.first())
        wanted = leases.assignment(lease.job).wheel.commit
        self.world.finish(lease, "refused", OTHER_COMMIT(wanted=wanted[:10], commit=commit))
        report(self.world, check.base_run, [PASS])
        return tick()


@pytest.fixture
def ci(world, posting, tmp_path):
    return Ci(world, posting, tmp_path)


@pytest.mark.parametrize(
    "head, change",
    [
        ([FAIL], "unknown"),
        ([IMPORT_ERROR], "unknown"),
        ([result(outcome="skip")], "unknown"),
        ([PASS], "unchanged"),
    ],
)
def test_where_the_merged_commit_is_unknown_nothing_is_blamed(world, ci, maintainer, head, change):
    check = finish(world, ci.wheel_says(ONLY_IN_CI), [], head)
    assert (check.verdict, check.findings.get(mode="pir").change) == ("incomplete", change)
    assert check.head_run.environment.paddle_commit == check.wheel_commit == ONLY_IN_CI
    tick()
    assert "failure" not in ci.github.states(ci.head)
    for text in (maintainer.get("/pulls/1/").text, *ci.github.ours()):
        assert "built from c1c1c1c1c1, which could not be verified" in text


def test_a_published_merge_gives_the_baseline_and_the_tests(world, ci):
    ci.move_on({"paddle/later.cc": ""})
    check = finish(world, ci.wheel_says(ci.published_merge(ci.newer)), [PASS], [FAIL])
    assert (check.wheel_origin, check.base.sha, check.verdict) == ("verified", ci.newer, "failure")
    assert check.base_run.environment.paddle_commit == ci.newer
    assert "test/unit/test_other.py" in world.repository.git.python_files(check.head_run.commit.sha)
    assert (check.picks.get().path, check.source_changes.source) == (FILE, ["paddle/a.cc"])
    tick()
    assert ci.github.states(ci.head)[-1] == "failure"
    failed = Result.objects.get(outcome="fail")
    assert f"--wheel-commit {check.wheel_commit}" in command_for(failed)


@pytest.mark.parametrize("kind", ["base", "merge with more", "no hash"])
def test_a_wheel_that_is_known_to_be_of_something_else_stays_refused(world, ci, kind):
    with_more = ci.published_merge(ci.newer, {"paddle/more.cc": ""})
    check = ci.wheel_says({"base": ci.newer, "merge with more": with_more}.get(kind, "--all"))
    assert (Check.objects.count(), check.verdict) == (1, "incomplete")
    assert "was built from" in check.findings.first().detail


def test_a_maintainer_names_the_merged_commit_and_a_rerun_remembers(world, ci, maintainer):
    check = finish(world, ci.wheel_says(ONLY_IN_CI), [], [FAIL])
    conflicting = ci.move_on({FILE: "edited_otherwise = 1"})
    for typed, refusal in ((ci.head, "not on the base branch"), (conflicting, "they conflict")):
        page = maintainer.post(f"/checks/{check.id}/merged-base/", {"commit": typed}, follow=True)
        assert refusal in page.text
    answer = Api(maintainer)("post", f"checks/{check.id}/merged-base", {"commit": ci.newer[:10]})
    assert (answer["wheel_origin"], answer["base"]) == ("stated", ci.newer)
    check = finish(world, Check.objects.first(), [FAIL], [FAIL])
    assert (check.verdict, check.findings.get(mode="pir").change) == ("success", "still_failing")
    assert "stated by a person" in maintainer.get("/pulls/1/").text
    assert Action.objects.filter(actor="maintainer", subject__startswith=ci.newer)
    ci.github.say(1, "/pirboard rerun")
    rerun = tick(poll=True)
    assert (rerun.id, rerun.merged, rerun.base) == (check.id + 1, check.merged, check.base)


def test_a_wheel_that_was_built_again_drops_what_was_stated_but_not_for_ever(ci, maintainer):
    pushes.state_merged_base(ci.wheel_says(ONLY_IN_CI), ci.newer, maintainer.user)
    rebuilt = ci.wheel_says("c2" * 20)
    assert (rebuilt.wheel_origin, rebuilt.base.sha) == ("unknown", ci.world.first)
    assert [ci.wheel_says(f"c{n}" * 20).status for n in (3, 4)] == ["running", "finished"]


def test_the_baselines_wheel_is_waited_for_and_nothing_is_blamed_meanwhile(world, ci):
    wheel = ci.folder / f"0-{ci.newer}.whl"
    wheel.unlink()
    check = finish(world, ci.wheel_says(ci.published_merge(ci.newer)), [PASS], [FAIL])
    assert (check.verdict, check.findings.get(mode="pir").change) == ("incomplete", "unknown")
    pushes.use_new_wheels(world.repository)
    assert Check.objects.first() == check
    wheel.touch()
    cache.clear()
    pushes.use_new_wheels(world.repository)
    assert finish(world, Check.objects.first(), [PASS], [FAIL]).verdict == "failure"
