"""History reads a test's own requests for CINN and prim as a run does."""

from tests.support.story import FILE, FLAGS, method
from tests.support.trees import ENABLED_IN_COMPILED, sample

PIR = {FLAGS: 'PHI_DEFINE_EXPORTED_bool(enable_pir_api, true, "");'}
API = "python/paddle/jit/api.py"


def modes(story):
    found = story.modes().items()
    named = ((name.split(".test_"), modes) for name, modes in found)
    return {case: modes.split() for (cls, case), modes in named if cls != "OnlyARunCanTell"}


def test_it_agrees_with_a_run_and_follows_the_default_backend(story):
    story.commit(PIR | {FILE: sample("compiled"), API: "def to_static(f, backend=None): ..."})
    assert [modes(story)[case] for case in ("bare", "by_name")] == [["pir"], ["cinn"]]
    story.commit({API: 'def to_static(\n    f=None,\n    backend="CINN",\n): ...'})
    read = modes(story)
    assert (len(read), read) == (10, {case: ENABLED_IN_COMPILED[case] for case in read})


def test_in_the_old_ir_a_request_enables_neither(story):
    story.commit({FILE: sample("compiled")})
    assert set(story.modes().values()) == {"legacy"}


def test_a_flag_at_the_top_of_a_file_holds_for_its_tests(story):
    story.commit(PIR | {FILE: "os.environ['FLAGS_use_cinn'] = '1'\n" + method("pass")})
    assert story.modes() == {"TestA.test_x": "cinn"}


def test_a_switch_counts_unless_an_option_that_nobody_sets_guards_it(story):
    switch = "if {}:\n    core._set_prim_all_enabled(True)"
    story.commit(PIR | {FILE: method(switch.format("self.use_prim"))})
    assert story.modes() == {"TestA.test_x": "pir"}
    story.commit({FILE: method(switch.format("self.way == 'prim'"))})
    assert story.modes() == {"TestA.test_x": "pir prim"}


def test_a_script_that_never_starts_its_tests_enables_nothing(story):
    entry = "add_test(NAME a COMMAND python ${CMAKE_CURRENT_SOURCE_DIR}/test_a.py)"
    script = method("pass") + "\n\nif __name__ == '__main__':\n    {}unittest.main()\n"
    story.commit({"test/unit/CMakeLists.txt": entry, FILE: script.format("")})
    assert story.modes() == {"TestA.test_x": "legacy"}
    story.commit({FILE: script.format("pass  # ")})
    assert story.modes() == {"TestA.test_x": ""}
