from importlib import import_module

from django.apps import apps
from django.core.management import call_command

from dashboard.catalog import models as catalog
from tests.support.world import result


def test_the_migrations_match_the_models(db):
    call_command("makemigrations", "--check", "--dry-run")


def test_a_test_stored_under_a_long_name_keeps_its_results(world):
    long = "test_" + "x" * 1500
    world.run(result("test_a"), result("test_b"))
    stored = catalog.Test.objects.get(case="test_a")
    catalog.Test.objects.filter(id=stored.id).update(case=long)

    migration = import_module("dashboard.runs.migrations.0010_schedules_and_long_names")
    migration.shorten_names(apps, None)
    world.run(result(long), result("test_b"))

    assert catalog.Test.objects.count() == 2
    assert stored.results.count() == 2
