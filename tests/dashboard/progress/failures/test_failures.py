"""Blockers, flakiness and comparing."""

import pytest

from dashboard.runs.jobs.specs import spec_for
from dashboard.runs.models import Run
from tests.support.measured import address
from tests.support.records import measured
from tests.support.world import collection, result


def failing(case, cause, **fields):
    return result(case, "error", **{"cause": cause, "enabled": False} | fields)


def ranking(client, **query):
    page = client.get("/blockers/", query).context["page"]
    return [(each.cause, len(each.failures), dict(each.starts)) for each in page]


def changes(client, first, second):
    sides = {"first": f"run:{first.run_id}", "second": f"run:{second.run_id}"}
    context = client.get("/compare/", sides).context
    return {test.case: words for _, words, test, _ in context["rows"]}, context["compared"]


def test_causes_are_ranked_by_tests_with_the_mode_that_fails_first(world, maintainer):
    world.run(
        *(failing("a", "rare", mode=mode) for mode in ("prim", "pir", "pt")),
        failing("b", "common"),
        failing("c", "common", mode="prim"),
        result("c"),
    )
    assert ranking(maintainer) == [("common", 2, {"pir": 1, "prim": 1}), ("rare", 1, {"pt": 1})]
    assert ranking(maintainer, mode="pir") == [("common", 1, {"pir": 1}), ("rare", 1, {"pt": 1})]
    (common, _) = maintainer.get("/blockers/").context["page"]
    rows = maintainer.get(f"/blockers/{common.example}/").context["rows"]
    assert [(row.test.case, first) for row, _, first in rows] == [("b", "pir"), ("c", "prim")]


def test_each_variant_that_blocks_counts_and_no_other(world, maintainer):
    world.run(
        collection("a", "b", variants=("ast", "sot")),
        *(failing("a", variant, variant=variant) for variant in ("ast", "sot")),
        failing("b", "enabled", variant="ast", enabled=True),
        failing("b", "only forced", variant="sot"),
    )
    assert [cause for cause, *_ in ranking(maintainer)] == ["ast", "enabled", "sot"]


def test_a_mended_or_flaky_failure_blocks_nothing(world, maintainer):
    world.run(failing("a", "old"))
    world.advance()
    world.run(result("a"), failing("b", "luck", flaky=True))
    assert ranking(maintainer) == []


def test_only_a_failure_that_is_known_on_this_platform_is_spared_its_retry(world):
    world.run(failing("a", "x"), result("a", mode="pt"), result("b"), failing("c", "x", flaky=True))
    spec = spec_for(world.queue())
    assert [(each.case, each.modes) for each in spec.known_failures] == [("a", ["pir"])]
    assert (spec.retries, spec_for(world.queue(platform="H100")).known_failures) == (1, [])


def test_run_20_times_gives_a_rate_and_a_spread(world, maintainer):
    world.run(measured(diff=1e-7))
    for _ in "two clicks":
        maintainer.post(address("test_x", "repeat/?mode=pir"))
    jobs = Run.objects.get(finished_at=None).jobs.all()
    for job in jobs:
        spec, lease = job.job_spec(), world.claim(job)
        assert (spec.retries, [mode.name for mode in spec.modes]) == (0, ["pir"])
        world.report(lease, collection("test_x"), measured(diff=spec.seed * 5.2e-8, seed=spec.seed))
        world.finish(lease)
    assert world.states() == {"test_x": "flaky"}
    said = "failed 1 of 21 runs (5%) with 21 seeds. The max abs diff ran from 5.2e-08 to 1.04e-06"
    assert all(said in maintainer.get(page).text for page in ("/flaky/", address("test_x")))
    maintainer.post(address("test_x", "repeat/?mode=pir"))
    assert [job.spec["seed"] for job in Run.objects.first().jobs.all()] == list(range(21, 41))


def test_runs_are_compared_over_what_both_ran(world, maintainer):
    both = ["fixed", "broke", "same", "enabled", "skipped", "not_again"]
    first = world.run(
        collection(*both, "went"),
        result("fixed", "fail"),
        failing("skipped", "x"),
        result("enabled", enabled=False),
        *map(result, ["broke", "same", "went", "not_again"]),
    )
    world.advance()
    second = world.run(
        collection(*both, "appeared"),
        result("broke", "crash"),
        result("skipped", "skip"),
        *map(result, ["fixed", "same", "enabled", "appeared"]),
    )
    found, compared = changes(maintainer, first, second)
    named = ("fixed", "broke", "enabled", "went", "appeared", "skipped")
    assert found == {name: name for name in named}
    assert (compared.shared, compared.one_sided) == (5, 1)


def test_a_flip_at_one_commit_in_one_environment_is_no_fix(world, maintainer):
    first, second = world.run(failing("a", "x")), world.run(result("a"))
    assert changes(maintainer, first, second)[0] == {"a": "flaky"}


def test_a_file_that_stops_importing_has_not_lost_its_tests(world, maintainer):
    first = world.run(result())
    world.advance()
    second = world.run(collection(status="import_error"))
    assert changes(maintainer, first, second)[0] == {"test_x": "broke"}


@pytest.mark.parametrize("build", ["3.3.1", "3.0.0"])
def test_hardware_is_blamed_only_when_nothing_else_differs(world, maintainer, build):
    world.run(result())
    world.run(result(outcome="fail"), platform="H100", paddle=build)
    name = "hardware-specific" if build == "3.3.1" else "differs by platform or build"
    assert name in maintainer.get(address("test_x")).text


def test_a_kept_comparison_follows_new_results(world, maintainer):
    sides = {"first": f"run:{world.run(result()).run_id}", "second": "platform:cpu"}
    assert not maintainer.get("/compare/", sides).context["compared"].changes
    world.advance()
    world.run(result(outcome="fail"))
    assert maintainer.get("/compare/", sides).context["compared"].counts["broke"] == 1


def test_compare_starts_from_the_older_commit_whichever_ran_last(world, maintainer):
    world.advance()
    newer, older = world.run(result()), world.run(result(), rev=world.first)
    sides = maintainer.get("/compare/").context["form"].initial
    assert sides == {"first": f"run:{older.run_id}", "second": f"run:{newer.run_id}"}
