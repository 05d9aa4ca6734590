import random
from datetime import date, timedelta
from importlib import import_module

import pytest
from django.apps import apps

from dashboard.progress.trends.forecast import Pace
from dashboard.runs.models import Flip, Platform
from tests.support.world import AS_RESULT, collection, result

START = date(2030, 1, 7)
OTHER = "test/unit/test_b.py"


@pytest.fixture
def target(world, maintainer):
    Platform.objects.update(target_mode="pir")
    return lambda: maintainer.get("/api/v1/target").json()


def week(number):
    return START + timedelta(weeks=number)


def trend(answer):
    return [(level["works"], level["migrated"]) for level in answer["trend"]]


def test_a_steady_rate_is_projected_with_a_range(world, target, maintainer):
    for number in range(4):
        assert target()["forecast"] is None
        world.measure(week(number), ("✓" * 10 * number).ljust(60, "↑"))
    assert trend(target()) == [(60, 0), (60, 10), (60, 20), (60, 30)]
    forecast = target()["forecast"]
    assert (forecast["migrated_a_week"], forecast["works_a_week"]) == (pytest.approx(10), 0)
    assert forecast["earliest"] < forecast["finish"] == str(week(6)) < forecast["latest"]
    for by, words in [(20, "On track"), (6, "Too close to call"), (4, "Behind"), (1, "Behind")]:
        Platform.objects.update(target_date=week(by))
        assert words in maintainer.get("/").text

    world.advance(day=week(13))
    assert target()["forecast"] is None  # the runs stopped long ago


def test_enabling_what_is_ready_promises_no_end_while_nothing_is_fixed(world, target):
    for number in range(4):
        world.measure(week(number), ("✓" * 5 * number).ljust(20, "↑") + "■")
    forecast = target()["forecast"]
    assert (forecast["migrated_a_week"], forecast["finish"]) == (pytest.approx(5), None)


def test_measuring_more_tests_is_no_progress(world, target):
    for number in range(4):
        world.measure(week(number), "■" + "✓" * (10 + number))
    assert trend(target())[-1] == (13, 13)
    assert target()["forecast"]["migrated_a_week"] == 0
    assert target()["forecast"]["finish"] is None


@pytest.mark.parametrize("before", ["import_error", "unavailable"])
def test_a_first_result_is_no_gain_whatever_stood_before_it(world, before):
    world.run(result("test_0", mode="pt"))
    world.advance()
    if before == "import_error":
        world.run(collection(status="import_error"))
    else:
        world.run(result("test_0", "unavailable"))
    world.measure(None, "✓")
    assert list(Flip.objects.filter(mode="pir").values_list("was", "now")) == [("", "migrated")]


@pytest.mark.parametrize("whole_in_week", [0, 3])
def test_runs_of_a_few_tests_give_no_rate_for_all(world, target, whole_in_week):
    world.advance({OTHER: ""})
    for number in range(4):
        world.measure(week(number), "✓■")
        if number == whole_in_week:
            world.run(*(result(f"test_{n}") for n in range(10)), file=OTHER)
    assert len(trend(target())) == 4
    assert target()["forecast"] is None


@pytest.mark.parametrize("seed", range(3))
def test_each_level_counts_todays_tests_as_they_were(world, target, seed):
    draw = random.Random(seed)
    rounds = ["".join(draw.choices(list(AS_RESULT), k=draw.randint(8, 14))) for _ in range(6)]
    for number, states in enumerate(rounds):
        world.measure(week(number), states)
    counted = [n for n, state in enumerate(rounds[-1]) if state != "○"]
    then = ["".join(states[n : n + 1] for n in counted) for states in rounds]
    expected = [(states.count("✓") + states.count("↑"), states.count("✓")) for states in then]
    assert trend(target()) == expected
    assert expected[-1] == (target()["tally"]["works"], target()["tally"]["migrated"])


def test_the_migration_gives_older_data_the_same_trend(world, target):
    for number, states in enumerate(["↑↑■✓", "↑✓↑■↑", "■✓↑↑↑"]):
        world.measure(week(number), states)
    expected = trend(target())
    assert Flip.objects.filter(was="", now="ready").delete()[0] == 3
    migration = import_module("dashboard.runs.migrations.0017_first_ready_states")
    migration.record_first_ready_states(apps, None)
    assert trend(target()) == expected


@pytest.mark.parametrize("weekly", [(20, 40), (0, 60)])
def test_the_range_holds_the_real_end_about_four_times_in_five(weekly):
    draw, held = random.Random(1), 0
    for _ in range(500):
        pace, left, days = Pace([(draw.randint(*weekly), 7) for _ in range(8)], 900), 900, 0
        while (gain := draw.randint(*weekly)) < left:
            left, days = left - gain, days + 7
        held += pace.takes(-1) <= days + 7 * left / gain <= pace.takes(1)
    assert 0.75 < held / 500 < 0.9
