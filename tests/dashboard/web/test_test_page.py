import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from dashboard.history import reading
from dashboard.history.models import SourceTest
from dashboard.runs.models import Platform, Result
from runner import Attempt, Tolerance
from tests.support.measured import address
from tests.support.records import measured
from tests.support.story import method
from tests.support.world import FILE, result

SOURCE = "".join(f"line_{number} = '<b>\f'\n" for number in range(1, 31))
TRACEBACK = f"""Traceback (most recent call last):
  File "{FILE}", line 20, in test_x
  File "test/unit/helper.py", line 1, in helper
  File "/site-packages/paddle/tensor/math.py", line 3, in add
ValueError: only here"""
CRASH = f"""Current thread 0x1 (most recent call first):
  File "/trees/abc/{FILE}", line 12 in inner
  File "/trees/abc/{FILE}", line 20 in test_x
"""
FATES = {
    "migrated": {},
    "broken": {"outcome": "fail"},
    "blocked": {"outcome": "fail", "enabled": False},
    "unavailable": {"outcome": "unavailable"},
}


def failure(**fields):
    return result(**{"outcome": "error", "cause": "ValueError", "traceback": TRACEBACK} | fields)


@pytest.mark.parametrize(
    ("states", "hidden", "opened", "row"),
    [
        ("migrated broken blocked blocked", [], "pt", "legacy pt pir prim cinn"),
        ("broken migrated blocked blocked", ["legacy", "pt"], "legacy", "legacy pir prim cinn"),
        ("migrated migrated blocked blocked", ["pt", "cinn"], "prim", "legacy pir prim"),
        ("blocked migrated blocked migrated", ["legacy"], "pir", "pt pir prim cinn"),
        ("blocked migrated migrated migrated", [], "prim", "legacy pt pir prim cinn"),
        ("migrated migrated migrated unavailable", [], "pir", "legacy pt pir prim cinn"),
    ],
)
def test_it_opens_on_the_failure_that_matters_most(world, maintainer, states, hidden, opened, row):
    modes = zip(["legacy", "pt", "pir", "prim"], states.split(), strict=True)
    world.run(*(result(mode=mode, **FATES[state]) for mode, state in modes))
    Platform.objects.update(target_mode="prim", hidden_modes=hidden)
    page = maintainer.get(address("test_x"))
    assert page.context["section"].cell.mode == opened
    assert [cell.mode for cell in page.context["cells"]] == row.split()
    assert ("It already fails in pir" in page.text) == (
        states == "migrated migrated blocked blocked"
    )
    assert page.text.count(">Re-run<") == 1
    assert maintainer.get(address("test_x", "?mode=pt")).context["section"].cell.mode == "pt"


@pytest.mark.parametrize(
    ("failed", "line"), [(failure(), 20), (result(outcome="crash", log=CRASH), 12)]
)
def test_the_source_is_that_of_the_commit_that_ran(world, maintainer, failed, line):
    world.advance({FILE: SOURCE})
    world.run(failed)
    world.advance({FILE: f"\n\n{SOURCE}"})
    for url in (address("test_x"), Result.objects.get().get_absolute_url()):
        assert f"<mark><i>{line}</i> line_{line} = &#x27;&lt;b&gt;" in maintainer.get(url).text


@pytest.mark.parametrize(
    "place", [f'{FILE}", line 31', f'{FILE}", line 0', 'gone.py", line 1', 'test", line 1']
)
def test_a_line_that_git_lacks_shows_no_source(world, maintainer, place):
    world.advance({FILE: SOURCE})
    world.run(failure(traceback=f'  File "{place}, in test_x'))
    page = maintainer.get(address("test_x"))
    assert (page.status_code, "<mark>" in page.text) == (200, False)


def test_no_traceback_shows_twice_and_none_is_lost(world, maintainer):
    again = Attempt(start="retry", outcome="error", cause="ValueError", traceback=TRACEBACK)
    other = Attempt(start="in_order", outcome="error", cause="KeyError", traceback="in order")
    places = [(mode, variant) for mode in ("pir", "prim") for variant in ("ast", "sot")]
    world.run(*(failure(mode=m, variant=v, other_attempts=[again, other]) for m, v in places))
    for url in (address("test_x"), Result.objects.first().get_absolute_url()):
        text = maintainer.get(url).text
        assert (text.count("only here"), text.count(">in order<")) == (1, 1)


@pytest.mark.parametrize(
    ("beside", "needs"),
    [
        (result(variant="sot"), "2.01e-06"),
        (result(outcome="crash", mode="prim"), "2.01e-06"),
        (
            measured(diff=3e-5, variant="sot", passing_tolerance=Tolerance(atol=3e-5, rtol=None)),
            "3.01e-05",
        ),
        (result(outcome="crash", variant="sot"), None),
        (result(outcome="fail", variant="sot", enabled=False), None),
    ],
)
def test_it_fails_only_on_tolerance_if_every_variant_does(world, maintainer, beside, needs):
    world.run(
        measured(diff=2e-6, variant="ast", passing_tolerance=Tolerance(atol=2e-6, rtol=None)),
        beside,
    )
    text = maintainer.get(address("test_x", "?mode=pir")).text
    assert f"would pass with atol <b>{needs}" in text if needs else "only on tolerance" not in text
    assert bool(maintainer.get("/numerics/failing/").context["page"]) == bool(needs)
    assert bool(maintainer.get("/api/v1/numerics/failing").json()["items"]) == bool(needs)


def test_its_former_pages_lead_to_it(world, maintainer):
    world.advance({FILE: method("pass")})
    reading.read(world.repository, "main")
    in_history = f"/history/tests/{SourceTest.objects.get().id}/"
    assert "It has not been run." in maintainer.get(in_history).text
    world.run(result())
    assert maintainer.get(in_history).url == address("test_x")
    assert maintainer.get(address("test_x", "tolerance/?site=f")).url == address(
        "test_x", "?site=f"
    )


def test_more_results_add_no_query(world, maintainer):
    counts = []
    Platform.objects.update(target_mode="pir")
    for modes in (["pir"], ["legacy", "pt", "pir", "prim"]):
        world.advance()
        world.run(*(measured(diff=1, mode=mode, variant=v) for mode in modes for v in modes))
        with CaptureQueriesContext(connection) as queries:
            maintainer.get(address("test_x", "?mode=pir"))
        counts.append(len(queries))
    assert counts[0] == counts[1]
