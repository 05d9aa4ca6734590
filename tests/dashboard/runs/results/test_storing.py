import math

import pytest

from dashboard.runs.jobs import leases
from dashboard.runs.models import Job, Result
from dashboard.runs.results import bulk
from runner import Attempt, Comparison
from runner.messages import sentences
from tests.support.world import collection, result


@pytest.mark.parametrize("figure", [None, 0.0, 5e-324, 1.7e308, math.inf, math.nan])
def test_a_result_comes_back_as_it_went_in(world, figure):
    figures = dict.fromkeys(["max_abs_diff", "max_rel_diff", "tolerance_used"], figure)
    site = {"file": "a.py", "line": 1, "function": "f", "source": "f()", "check": "allclose"}
    comparison = Comparison(
        **site,
        **figures,
        dtype="float32",
        shapes=[[2], []],
        atol=0,
        rtol=1e-7,
        passed=False,
        count=2,
    )
    sent = result(
        outcome="crash",
        signal="SIGSEGV",
        comparisons=[comparison],
        other_attempts=[Attempt(outcome="fail", start="in_order", **figures)],
        **figures,
    )
    world.run(sent)
    assert Result.objects.get().record().model_dump(mode="json") == sent.model_dump(mode="json")


def test_nul_is_replaced_and_nothing_else(world):
    text = "a\0b \\u0000 \\\0 单测"
    world.run(result(log=text, other_attempts=[Attempt(outcome="fail", traceback=text)]))
    stored = Result.objects.get().record()
    assert stored.log == stored.other_attempts[0].traceback == "a␀b \\u0000 \\␀ 单测"


def test_a_report_may_arrive_twice(world):
    lease = world.claim(world.queue())
    for _ in range(2):
        assert world.report(lease, collection("test_x"), result())
    assert Result.objects.count() == 1
    assert world.states() == {"test_x": "migrated"}


def test_a_message_keeps_its_code_however_its_row_is_written(world):
    message = sentences("One.", "Two.")
    job = world.queue()
    lease = world.claim(job)
    world.report(lease, collection("test_x"), result())
    row = {
        field.attname: field.value_from_object(Result.objects.get())
        for field in Result._meta.fields
    }
    row |= {"note": message, "other_attempts": [{"note": message}]}
    bulk.write(Result, [row], key=["job_id", "test_id", "variant", "mode"])
    leases.set_back(Job.objects.all(), message)
    stored = Result.objects.get()
    for text in (stored.note, stored.other_attempts[0]["note"], Job.objects.get().error):
        assert (text, text.code) == ("One. Two.", message.code)
