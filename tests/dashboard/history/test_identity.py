from dashboard.catalog.models import Test as RunTest
from dashboard.catalog.registry import register, unregister
from dashboard.runs.branch import tracking
from tests.support.story import FILE, method, source
from tests.support.world import result

MOVED = "test/moved/test_b.py"
BODY = "\n".join(f"step_{number}()" for number in range(10))


def only_test(story):
    story.read()
    return story.history.tests.get()


def test_a_test_keeps_its_timeline_through_moves_and_renames(story):
    text = method(BODY)
    story.commit({FILE: text})
    story.commit({FILE: None, MOVED: text.replace("step_1", "other")})
    story.commit({MOVED: (text := text.replace("step_1", "other").replace("TestA", "TestB"))})
    story.commit({MOVED: text.replace("    def test_x", "    @test_with_pir_api\n    def test_y")})
    changes = only_test(story).changes.order_by("id")
    assert list(changes.values_list("old_file", "old_name", "modes")) == [
        ("", "", "legacy"),
        (FILE, "", "legacy"),
        ("", "TestA::test_x", "legacy"),
        ("", "TestB::test_x", "legacy pir"),
    ]


def test_a_file_that_is_split_loses_no_test(story):
    other = source("class TestB(unittest.TestCase):\n    def test_y(self): ...")
    story.commit({FILE: method(BODY) + other})
    story.commit({FILE: other, "test/deprecated/test_a_deprecated.py": method(BODY)})
    story.read()
    assert sorted(story.history.tests.values_list("case", "exists")) == [
        ("test_x", True),
        ("test_y", True),
    ]


def test_an_unrelated_test_is_not_a_rename(story):
    story.commit({FILE: method(BODY)})
    story.commit({FILE: method("self.assertTrue(quite_different)").replace("test_x", "test_y")})
    story.read()
    assert dict(story.history.tests.values_list("case", "exists")) == {
        "test_x": False,
        "test_y": True,
    }


def test_a_test_that_a_revert_brings_back_is_the_same(story):
    for text in (method(BODY), None, method(BODY)):
        story.commit({FILE: text})
    kinds = only_test(story).changes.order_by("id").values_list("kind", flat=True)
    assert list(kinds) == ["added", "removed", "added"]


def test_layout_and_other_tests_edits_do_not_link_a_pr(story):
    other = "def test_y(self): f(1)"
    story.commit({FILE: method("f('a', 1)", above=other)}, "Add (#1)")
    story.commit({FILE: method('f(\n    "a",\n    1,\n)', above=other)}, "Reformat (#2)")
    story.commit({FILE: method("f('a', 1)", above=other.replace("1", "2"))}, "Sibling (#3)")
    story.commit({FILE: method("f('a', 1)", above="def setUp(self): ...")}, "Fixture (#4)")
    story.read()
    changes = story.history.tests.get(case="test_x").changes.order_by("id")
    assert list(changes.values_list("step__pr", flat=True)) == [1, 4]


def test_results_follow_a_file_that_moves(world):
    unregister(world.repository, ["test"])
    register(world.repository, [FILE])
    world.advance({FILE: method(BODY)})
    world.run(result())
    test = RunTest.objects.get()
    world.advance({FILE: None, MOVED: method(BODY)})
    assert world.states() == {"test_x": "migrated"}
    world.run(result(outcome="fail"), file=MOVED)
    assert world.states() == {"test_x": "broken"}
    assert RunTest.objects.get() == test
    assert [each.job.path for each in test.results.all()] == [FILE, MOVED]


def test_a_run_from_before_the_move_joins_the_test(world):
    before = world.advance({FILE: method(BODY)})
    world.advance({FILE: None, MOVED: method(BODY)})
    world.run(result(), result("test_y"), file=MOVED)
    world.run(result(outcome="fail"), result(mode="pt"), rev=before)
    tracking.follow(world.repository)
    assert RunTest.objects.get(case="test_x").results.count() == 3
    assert world.states()["test_x"] == world.states("pt")["test_x"] == "migrated"


def test_a_run_of_a_branch_that_moves_the_file_joins_it_too(world):
    world.advance({FILE: method(BODY)})
    world.run(result())
    world.checkout.git("checkout", "-q", "-b", "topic")
    world.checkout.commit({FILE: None, MOVED: method(BODY)})
    world.run(result(outcome="fail"), rev="topic", file=MOVED)
    world.checkout.git("branch", "-f", "main")
    tracking.follow(world.repository)
    assert (RunTest.objects.get().file.path, world.states()) == (MOVED, {"test_x": "broken"})


def test_a_new_file_at_the_old_path_starts_with_no_results(world):
    world.advance({FILE: method(BODY)})
    world.run(result())
    world.advance({FILE: None, MOVED: method(BODY)})
    world.advance({FILE: method("pass")})
    assert not world.repository.files.get(path=FILE).tests.exists()
