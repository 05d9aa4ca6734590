"""History reads from the source what a run finds by importing the file."""

import pytest

from runner import MODES, JobSpec
from tests.support.eras import ERAS, FILE
from tests.support.reused_paddle import events_of
from tests.support.story import FLAGS

pytestmark = pytest.mark.one_database


@pytest.mark.parametrize("era", ERAS)
def test_history_and_a_run_enable_the_same_modes(story, paddle, era):
    is_pir = str(paddle.default_mode == "pir").lower()
    story.commit(ERAS[era] | {FLAGS: f'PHI_DEFINE_EXPORTED_bool(enable_pir_api, {is_pir}, "");'})
    read = {test["case"]: test for test in story.read()["tests"]}

    job = JobSpec(file=FILE, modes=list(MODES.values()), follow_ups=False)
    collection, *events = events_of(job, story.checkout.folder, paddle)
    enabled = {(e.case, e.mode) for e in events if e.kind == "result" and e.enabled}

    assert read and {test.case for test in collection.tests} == read.keys(), collection.cause
    assert enabled == {(case, mode) for case, test in read.items() for mode in test["modes"]}
    assert not any(test["unknown"] for test in read.values())
    assert all(test.family == read[test.case]["family"] for test in collection.tests)
