"""A figure that is kept in memory is always the one that would be worked out anew."""

import random
from itertools import cycle

import pytest

from dashboard import keeping
from dashboard.catalog import registry
from dashboard.catalog.models import Repository
from dashboard.history import reading
from dashboard.progress.failures.blockers import blockers
from dashboard.progress.filtering.filter import Filter
from dashboard.progress.overview.matrix import SelectedTests, of_platforms
from dashboard.progress.overview.totals import progress
from dashboard.runs.branch.stale_files import mark_stale
from dashboard.runs.models import Platform
from dashboard.watch.triage import saving as triage
from tests.support.campaigns import start
from tests.support.story import BASICS, method
from tests.support.world import FILE, collection, result

pytestmark = pytest.mark.one_database

CAUSES = ["ValueError: no grad", "TypeError: no value"]
SEARCHES = ["test_0", "grad pir:broken", "is:behind", "dir:moved"]
ADDRESSES = [
    *("/api/v1/overview", "/api/v1/target", "/api/v1/tree", "/api/v1/blockers"),
    *("/api/v1/report?mode=pir&since=2000-01-01", "/api/v1/numerics/unchecked"),
    *("/api/v1/files", "/api/v1/blockers?q=triage:known"),
    *(f"/api/v1/search?q={q}" for q in SEARCHES),
]


class Changes:
    """Each method is one kind of thing that happens to a site."""

    def __init__(self, world, user, seed):
        self.world, self.user, self.random = world, user, random.Random(seed)
        self.files = [f"test/part{n}/test_{n}.py" for n in range(3)]
        world.advance({path: f"import helper  # {path}\n" for path in self.files})
        self.edit_a_helper()
        self.register(self.files)
        self.statuses = cycle(["known", "wont_fix"])

    def register(self, paths):
        repository = self.world.repository
        repository.registrations.all().delete()
        registry.register(repository, paths)

    def run(self):
        def any_result(case):
            if case == "test_0":
                return result(case, "error", cause=CAUSES[0])
            if self.random.random() < 0.5:
                return result(case, "error", cause=self.random.choice(CAUSES))
            return result(case, value_check=self.random.choice(["checked", "not_compared"]))

        cases = [f"test_{n}" for n in range(self.random.randint(1, 3))]
        warnings = self.random.sample(["Too old.", "Too new."], self.random.randint(0, 1))
        found = collection(*cases, warnings=warnings, depends_on=["test/helper.py"])
        self.world.run(found, *map(any_result, cases), file=self.random.choice(self.files))

    def fail_to_import(self):
        failure = collection(status="import_error", cause=CAUSES[0])
        self.world.run(failure, file=self.random.choice(self.files))

    def edit_a_helper(self):
        self.world.advance({"test/helper.py": f"class Base{self.random.randrange(999)}: pass"})

    def notice_edits(self):
        mark_stale(self.world.repository.tip)

    def move_a_file(self):
        old = self.files.pop(0)
        self.files.append(new := old.replace("test/", "test/moved/", 1))
        self.world.advance({old: None, new: (self.world.checkout.folder / old).read_text()})

    def register_others(self):
        self.register(self.random.sample(self.files, 2))

    def triage_a_cause(self):
        words = {"status": next(self.statuses), "owner": "", "note": ""}
        triage.save(self.world.repository, CAUSES[0], words | {"link": ""}, self.user)


def test_no_change_leaves_an_old_answer(world, maintainer, monkeypatch):
    def answers():
        return {url: maintainer.get(url).json() for url in ADDRESSES}

    site = Changes(world, maintainer.user, seed=0)
    kinds = [site.run, site.triage_a_cause, site.edit_a_helper, site.notice_edits, site.run]
    kinds += [site.move_a_file, site.register_others, site.fail_to_import]
    for change in [site.run, *kinds, *site.random.sample(kinds, len(kinds))]:
        change()
        kept = answers()
        with monkeypatch.context() as patch:
            patch.setattr(keeping, "versions_of", lambda args: (None,))
            assert kept == answers(), change.__name__
    assert all("detail" not in answer for answer in kept.values())


def test_no_commit_or_edit_of_a_campaign_leaves_an_old_answer(world, maintainer, monkeypatch):
    other = "test/unit/test_b.py"

    def written(check_pir, remark=""):
        return method(f"self.check_output(check_pir={check_pir})  # {remark}", "OpTest")

    def commit(files):
        world.advance(files, f"[PIR] Change (#{world.repository.commits.count()})")

    def read():
        reading.read(world.repository, "main")

    def force_push():
        world.checkout.git("reset", "--hard", "HEAD~")
        commit({other: written(False, "again")})

    def edit(tests, **fields):
        start(maintainer, tests, campaign, **fields)

    commit(BASICS | {FILE: written(False), other: written(False, "b")})
    read()
    campaign = start(maintainer, "test_a")
    own = f"campaigns/{campaign.id}"
    addresses = ["history/burnup", "campaigns", own, f"{own}/burnup", f"{own}/contributors"]
    addresses += ["report?mode=pir&since=2000-01-01", "search?q=test_b", "ready", "tests"]
    addresses = [*(f"/api/v1/{url}" for url in addresses), "/history/?mode=pir", f"/{own}/"]

    def answers():
        found = {url: maintainer.get(url) for url in addresses}
        assert {answer.status_code for answer in found.values()} == {200}
        return {
            url: [answer.context.get(part) for part in ("chart", "folders")]
            if answer.context
            else answer.json()
            for url, answer in found.items()
        }

    changes = [
        lambda: world.run(result(enabled=False)),
        lambda: commit({FILE: written(True)}),
        read,
        lambda: world.run(result()),
        lambda: edit("test_b"),
        lambda: edit("test_a\ntest_b", mode="pt"),
        lambda: edit("test_a\ntest_b", tag="[PIR]"),
        lambda: commit({other: written(True, "b")}),
        read,
        force_push,
        read,
        lambda: commit({FILE: None, "test/moved/test_a.py": written(True)}),
        read,
    ]
    seen = [answers()]
    for number, change in enumerate(changes):
        change()
        seen.append(answers())
        with monkeypatch.context() as patch:
            patch.setattr(keeping, "versions_of", lambda args: (None,))
            assert seen[-1] == answers(), number
    assert all(seen[0][url] != seen[-1][url] for url in addresses[:6])


def test_a_second_request_asks_the_database_less(world, maintainer, django_assert_max_num_queries):
    world.run(result(outcome="error", cause=CAUSES[0]))
    url = f"/api/v1/overview?platform={Platform.objects.get()}"
    with django_assert_max_num_queries(100) as first:
        maintainer.get(url)
    with django_assert_max_num_queries(len(first) - 5):
        maintainer.get(url)


def test_a_hidden_mode_that_the_filter_names_is_where_a_test_first_fails(world):
    world.run(*(result(outcome="error", cause=CAUSES[0], mode=mode) for mode in ("pt", "pir")))
    Platform.objects.update(hidden_modes=["pt"])

    def starts(mode):
        chosen = Filter(world.repository, Platform.objects.get(), mode=mode, hiding=True)
        return blockers(chosen, CAUSES[:1])[0].starts

    assert (starts(""), starts("pt")) == ([("pir", 1)], [("pt", 1)])


def test_a_request_from_before_the_tip_moved_leaves_no_old_answer(world):
    world.run(result())
    earlier, platform = Repository.objects.get(), Platform.objects.get()
    world.advance()
    progress(Filter(earlier, platform, mode="pir"))
    assert progress(Filter(Repository.objects.get(), platform, mode="pir"))[0].behind == 1


def test_hiding_a_mode_on_another_platform_changes_what_its_column_selects(world):
    world.run(result())
    world.run(result(outcome="fail", mode="pt", enabled=False), platform="gpu")
    here = Platform.objects.get(name="cpu")

    def selected():
        chosen = Filter(world.repository, here, state="blocked", hiding=True)
        return len(SelectedTests(chosen, of_platforms(Platform.objects.all(), "pir"), None))

    assert selected() == 1
    Platform.objects.exclude(id=here.id).update(hidden_modes=["pt"])
    assert selected() == 0
