"""Enabled follows CMake: in the JSON, the burn-up and the list of turned-off files."""

import pytest
from django.utils.html import strip_tags

from dashboard.commands.output.history_json import document
from dashboard.history import reading
from dashboard.runs.branch.stale_files import mark_stale
from tests.support.story import BASICS, FILE, method
from tests.support.world import collection, result

LIST, B = "test/unit/CMakeLists.txt", "test/unit/test_b.py"
ADD_A = "py_test_modules(test_a MODULES test_a ENVS A=1)\n"
ADD_B = "py_test(test_b SRCS test_b.py)\n"
TEST = method("pass", above="@test_with_pir_api")


def only_with(switch, text):
    return f"if({switch})\n{text}endif()\n"


@pytest.mark.parametrize(
    ("cmake", "modes", "left_out", "launches"),
    [
        (ADD_A, "legacy pir", None, "module module"),
        (only_with("WITH_GPU", ADD_A), "legacy pir", None, "none module"),
        (only_with("WITH_XPU", ADD_A), "", "other_builds", "none none"),
        ("", "", "turned_off", "none none"),
        ("register_all()", "legacy? pt? pir? prim? cinn?", None, "unknown unknown"),
        (ADD_A + "py_test(again SRCS test_a.py)", "legacy pir", None, "module script " * 2),
    ],
)
def test_modes_count_what_the_cpu_or_the_gpu_build_registers(
    story, cmake, modes, left_out, launches
):
    story.commit({FILE: TEST, LIST: cmake})
    assert story.modes() == {"TestA.test_x": modes}
    found = story.read()
    assert found["tests"][0]["left_out"] == left_out
    assert [row["launch"] for row in found["launches"]] == launches.split()
    assert [row["reason"] for row in found["unread"]] == [
        "pirboard cannot follow register_all()."
    ] * ("?" in modes)


def test_a_change_to_a_list_above_or_to_a_launcher_reaches_the_test(story):
    root, generic = "test/CMakeLists.txt", "cmake/generic.cmake"
    script = method("pass") + "\n\nunittest.main()\n"
    story.commit({FILE: script, LIST: "py_test(a SRCS test_a.py)", root: ""})
    added = story.commit({root: "add_subdirectory(unit)"})
    assert story.switches(added) == {("test_x", "legacy", True, "cmake")}
    launcher = "add_test(NAME a COMMAND cmake -E env FLAGS_enable_pir_api=1 python test_a.py)"
    edited = story.commit({generic: f"function(py_test)\n{launcher}\nendfunction()"})
    assert story.switches(edited) == {
        ("test_x", "legacy", False, "cmake"),
        ("test_x", "pir", True, "cmake"),
    }


def test_a_list_that_is_a_link_follows_its_target(story):
    story.commit({FILE: TEST, "test/shared/CMakeLists.txt": ADD_A})
    (story.checkout.folder / LIST).symlink_to("../shared/CMakeLists.txt")
    assert story.switches(story.commit()) == set()
    emptied = story.commit({"test/shared/CMakeLists.txt": ""})
    assert {change[1:3] for change in story.switches(emptied)} == {
        ("legacy", False),
        ("pir", False),
    }


@pytest.fixture
def site(world, client, settings):
    settings.PUBLIC = True
    world.advance(BASICS | {FILE: TEST, B: TEST, LIST: ADD_A + ADD_B}, "Add (#1)")

    def get(path):
        reading.read(world.repository, "main")
        return client.get(path)

    world.api = lambda path: get(f"/api/v1/history/{path}").json()
    world.words = lambda path: " ".join(strip_tags(get(path).text.replace("<", " <")).split())
    return world


def test_another_builds_file_leaves_the_denominator_and_a_turned_off_one_stays(site):
    site.advance({LIST: ADD_A}, "Turn off (#2)")
    assert "Enabled 1 of 2 tests" in site.words("/history/?mode=pir")
    site.advance({LIST: ADD_A + only_with("WITH_XPU", ADD_B)}, "For XPU (#3)")
    assert "Enabled 1 of 1 test," in site.words("/history/?mode=pir")
    assert [point["tests"] for point in site.api("burnup")["total"]] == [2, 1]
    assert "other builds only by CMake's lists" in site.words("/history/prs/3/")
    assert site.api("tests?mode=pir&show=off")["count"] == 0


def test_a_run_does_not_overrule_what_cmake_registers(site):
    site.advance({LIST: only_with("WITH_GPU", ADD_A)})
    not_here = result(outcome="not_applicable", enabled=False)
    site.run(collection("test_x", status="not_applicable", enabled=()), not_here)
    assert site.api(f"tests?path={FILE}")["items"][0]["enabled"] == ["legacy", "pir"]
    assert site.progress().applicable == 0
    site.advance({LIST: ""})
    site.run(result())  # as a worker of an earlier version reports it
    assert site.api(f"tests?path={FILE}")["items"][0]["enabled"] == []


def test_a_file_is_off_since_it_was_last_turned_off_whatever_came_after(site):
    site.advance({LIST: ADD_B}, "Off (#2)")
    site.advance({LIST: ADD_A + ADD_B}, "On (#3)")
    site.advance({LIST: ADD_B}, "Off again (#4)")
    longer = TEST + "    def test_y(self): ...\n"
    site.advance({FILE: longer}, "Add a test (#5)")
    moved, new = "test/unit/old/test_a.py", "test/unit/test_c.py"
    site.advance({FILE: None, moved: longer}, "Move (#6)")
    site.advance({new: method("other()")}, "Never registered (#7)")
    rows = site.api("turned-off")["items"]
    assert [(r["file"], r["tests"], r["since"]["pr"], r["was_ever_on"]) for r in rows] == [
        (new, 1, 7, False),
        (moved, 2, 4, True),
    ]
    assert site.api("turned-off?q=old/")["count"] == 1
    history, _ = reading.read(site.repository, "main", "HEAD", afresh=True)
    assert {row["was_ever_on"] for row in document(history, 0)["turned_off"]} == {None}


def test_the_list_says_whether_a_file_passes_only_as_far_as_it_was_run(site):
    site.advance({LIST: ADD_B}, "Off (#2)")

    def passes():
        modes = site.api("turned-off")["items"][0]["modes"]
        return {mode: outcomes["passes"] for mode, outcomes in modes.items()}

    assert passes() == {} and "not measured" in site.words("/history/turned-off/")
    both = collection("test_x", "test_y", enabled=())
    site.run(both, result(enabled=False), result(outcome="fail", mode="legacy", enabled=False))
    assert passes() == {"pir": None, "legacy": False}
    assert "legacy: 1 failed pir: 1 passed, 1 not run" in site.words("/history/turned-off/")
    site.run(both, result("test_y", enabled=False))
    assert passes()["pir"] is True
    site.advance({FILE: TEST + "# edited"})
    mark_stale(site.repository.tip)
    assert "changed since it ran" in site.words("/history/turned-off/")
    site.run(collection(status="import_error"))
    assert passes() == {} and "fails to import" in site.words("/history/turned-off/")
