import pytest

from dashboard.history import reading
from dashboard.runs.models import CallSite, Job, Platform, Run
from dashboard.watch import chores
from dashboard.watch.models import Bisection, Regression
from tests.support.watched import KERNEL
from tests.support.world import FILE, probed

BOOM = "fail: ValueError: boom"


def candidates(bisection):
    return [sha for sha, _ in bisection.candidates]


def test_a_scheduled_regression_is_bisected_unasked_and_its_culprit_is_shown(watched, maintainer):
    text = "import unittest\nclass TestA(unittest.TestCase):\n    def test_x(self): pass\n"
    watched.commit({FILE: text})
    watched.measure()
    watched.commits(2)
    watched.commit(imports=False), watched.commit(imports=True)
    culprit = watched.commit(title="Tidy the harness", test_x=BOOM, test_y=BOOM)
    watched.commit({FILE: None, "test/unit/test_moved.py": text})
    bisection = watched.settle()
    assert (bisection.culprit, bisection.blamed.count()) == (culprit, 2)
    steps = Run.objects.filter(scratch="bisection")
    assert {run.priority for run in steps} == {Run.Priority.SPARE}
    assert watched.world.progress().behind == 0

    test = bisection.blamed.get(case="test_x")
    assert "broke it" in maintainer.get(f"/tests/{test.id}/").text
    assert "It broke 2 tests" in maintainer.get(f"/commits/{culprit}/").text
    reading.read(watched.repository, "main")
    timeline = maintainer.get(f"/tests/{test.id}/").text.partition('id="timeline"')[2]
    assert "#7</a> Tidy the harness" in timeline
    page = maintainer.get("/history/prs/7/").text
    assert "It broke 2 tests" in page and "It changed no test" not in page


def test_one_cause_with_two_culprits_becomes_two_regressions(watched):
    first, _, second = watched.commit(test_x=BOOM), watched.commit(), watched.commit(test_y=BOOM)
    watched.settle(), watched.settle()
    blame = {each.culprit: each.blamed.get().case for each in Bisection.objects.all()}
    assert blame == {first: "test_x", second: "test_y"}
    assert [each.cells.count() for each in Regression.objects.all()] == [1, 1]


def test_untestable_commits_around_the_culprit_give_a_range(watched):
    watched.commit()
    hidden = [
        watched.commit(imports=False),
        watched.commit(test_x=BOOM),
        watched.commit(imports=True),
    ]
    watched.commit()
    bisection = watched.settle()
    assert (bisection.outcome, bisection.culprit, candidates(bisection)) == ("range", "", hidden)


def test_a_broken_import_is_bisected_too(watched):
    _, culprit, _ = watched.commit(), watched.commit(imports=False), watched.commit()
    bisection = watched.settle()
    assert (bisection.culprit, bisection.blamed.count()) == (culprit, 2)


@pytest.mark.parametrize("before, after", [(0.0, [BOOM] * 4 + [0.0]), ([0.0] * 4 + [BOOM], BOOM)])
def test_a_flaky_test_blames_nobody(watched, before, after):
    watched.commit(test_x=before), watched.commit(test_x=after), watched.commit(test_x=BOOM)
    bisection = watched.settle()
    assert (bisection.outcome, bisection.culprit, bisection.candidates) == ("flaky", "", [])


def test_a_test_that_does_not_fail_again_excuses_no_other(watched):
    culprit = watched.commit(test_x=BOOM, test_y=BOOM)
    watched.measure()
    watched.by_build["3.3.1"] = {"test_x": 0.0}
    watched.settle(), watched.settle()
    outcomes = list(Bisection.objects.values_list("outcome", "culprit"))
    assert outcomes == [("found", culprit), ("unconfirmed", "")]


def test_a_new_build_with_no_wheels_gives_the_commits_that_changed_paddle(watched):
    shas = [watched.commit({KERNEL: "1"}), watched.commit(), watched.commit({KERNEL: "2"})]
    watched.by_build["3.4.0"] = {"test_x": BOOM}
    watched.world.offer(probed(paddle="3.4.0"))
    watched.world.upgrade("3.4.0")
    bisection = watched.settle()
    assert (bisection.outcome, bisection.culprit, candidates(bisection)) == ("build", "", shas[::2])


def test_a_commit_whose_cpp_was_not_built_is_not_blamed_for_its_test(watched):
    suspect, _ = watched.commit({KERNEL: "1"}, test_x=BOOM), watched.commit()
    bisection = watched.settle()
    assert (bisection.outcome, bisection.culprit, candidates(bisection)) == ("build", "", [suspect])


@pytest.mark.parametrize("lacking, found", [((), [2]), ((1,), [1, 2])])
def test_each_commit_runs_with_its_own_wheel(watched, tmp_path, lacking, found):
    Platform.objects.update(wheel_template=f"{tmp_path}/{{sha}}.whl")
    good = watched.repository.tip.sha
    shas = [watched.commit({KERNEL: str(n)}) for n in range(4)]
    watched.commit()  # it has no wheel, and needs none
    for sha in {good, *shas} - {shas[n] for n in lacking}:
        (tmp_path / f"{sha}.whl").touch()
    watched.by_build = {name: {"test_x": BOOM} for name in (shas[2][:10], shas[3][:10], "3.4.0")}
    watched.world.offer(probed(paddle="3.4.0"))
    watched.world.upgrade("3.4.0")
    bisection = watched.settle()
    assert candidates(bisection) == [shas[n] for n in found]
    assert bool(bisection.culprit) == (not lacking)
    assert all(run.wheel for run in Run.objects.filter(scratch="bisection"))


def test_a_click_finds_where_a_diff_grew(watched, maintainer):
    watched.commit(test_x=1e-7)
    culprit, _ = watched.commit(test_x=3e-4), watched.commit(test_x=4e-4)
    watched.measure()
    url = f"/call-sites/{CallSite.objects.get(test__case='test_x').id}/bisect/"
    assert url in maintainer.get("/numerics/grown/").text
    maintainer.post(url), maintainer.post(url)
    watched.settle()
    bisection = Bisection.objects.get()
    assert (bisection.culprit, bisection.blamed.get().case) == (culprit, "test_x")
    assert "Its diff is 0.0003" in maintainer.get(bisection.get_absolute_url()).text


def test_a_click_hurries_it_a_cancel_stops_it_and_so_does_a_recovery(watched, maintainer):
    watched.commit(test_x=BOOM)
    url = f"/regressions/{watched.measure().id}/bisect/"
    chores.advance_bisections()
    maintainer.post(url)
    assert Run.objects.get(scratch="bisection").priority == Run.Priority.PERSON
    maintainer.post(f"/bisections/{Bisection.objects.get().id}/cancel/")
    assert (watched.settle().outcome, Bisection.objects.count()) == ("stopped", 1)

    maintainer.post(url)
    watched.commit(test_x=0.0)
    assert watched.settle().explanation == "Its regression closed first."
    assert not Job.objects.open().exists()
