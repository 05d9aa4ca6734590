import gzip
import json
import math
import random

import pytest
from django.apps import apps
from django.core.management import call_command
from django.db import connection

from dashboard import backups
from dashboard.history import reading
from dashboard.history.models import ToleranceChange
from runner import SetupError
from runner.long_names import shortened
from tests.support.story import BASICS, FILE, method
from tests.support.world import World, result


def everything():
    return {
        label: repr(list(model.objects.order_by("pk").values()))
        for label, model in backups.kept(apps).items()
    }


@pytest.fixture
def saved(transactional_db, checkout, maintainer, tmp_path):
    world = World(checkout)
    figures = {"max_abs_diff": math.nan, "max_rel_diff": math.inf, "tolerance_used": 0.1 + 0.2}
    world.run(result("test_单测", "fail", log="\n\u2028'\\", **figures), result())
    for atol in (0.1, 0.2):  # for a row in a table that Django makes by itself
        world.advance(BASICS | {FILE: method(f"self.check_output(atol={atol})", "OpTest")})
    reading.read(world.repository, "main")
    backups.back_up(tmp_path / "backup.gz")
    return world


def empty():
    call_command("flush", interactive=False, verbosity=0)


def test_a_backup_restores_every_row_as_it_was(saved, tmp_path):
    before = everything()
    with pytest.raises(SetupError, match="has data"):
        backups.restore(tmp_path / "backup.gz")
    with pytest.raises(SetupError, match="exists already"):
        backups.back_up(tmp_path / "backup.gz")
    empty()
    backups.restore(tmp_path / "backup.gz")
    assert everything() == before
    assert ToleranceChange.objects.get().tests.exists()
    saved.run(result("test_after"))
    assert saved.states() == {"test_after": "migrated"}


@pytest.mark.parametrize(
    "damage", [lambda data: data[:-20], lambda data: b"", lambda data: b"text"]
)
def test_a_damaged_backup_restores_nothing(saved, tmp_path, damage):
    (tmp_path / "damaged").write_bytes(damage((tmp_path / "backup.gz").read_bytes()))
    empty()
    with pytest.raises(SetupError, match="Nothing was restored"):
        backups.restore(tmp_path / "damaged")
    assert set(everything().values()) == {"[]"}


def test_a_backup_from_before_a_migration_is_read_as_it_was_then(saved, tmp_path):
    before = everything()
    header = {"format": backups.FORMAT, "migrations": [["runs", "9999_later"]]}
    with pytest.raises(ValueError, match="later version"):
        backups.migrate_to(header)
    empty()
    try:
        older = backups.migrate_to(header | {"migrations": [["catalog", "0001_initial"]]})
        assert "runs.job" not in backups.kept(older)
        assert "runs_job" not in connection.introspection.table_names()
        backups.restore(tmp_path / "backup.gz")
    finally:
        call_command("migrate", verbosity=0)
    assert everything() == before


def test_a_name_too_long_for_an_index_is_stored_and_restored_shortened(saved, tmp_path):
    long = "test_" + random.Random(0).randbytes(3500).hex()
    saved.run(result(f"{long}a"), result(f"{long}b", "fail"))
    assert sorted(saved.states().values()) == ["broken", "migrated"]
    before, short = everything(), shortened(f"{long}a")
    backups.back_up(file := tmp_path / "older.gz")
    older = gzip.decompress(file.read_bytes()).decode().replace(json.dumps(short), f'"{long}a"')
    assert long in older
    file.write_bytes(gzip.compress(older.encode()))
    empty()
    backups.restore(file)
    assert everything() == before
