import os
import subprocess
import sys
from pathlib import Path

from django.core.management import call_command

HERE = Path(__file__).parent
NOT_AGAIN = ["browser", "demo", "names", "postgresql", "run_command", "setup", "states"]
ALSO = [HERE.parent / f"site/test_{name}.py" for name in ("api", "overview", "search")]


def test_the_database_tests_pass_on_postgresql_too(postgresql):
    ignored = [f"--ignore={HERE}/test_{name}.py" for name in NOT_AGAIN]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *ignored, HERE, *ALSO],
        env=os.environ | {"DATABASE_URL": postgresql},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout


def test_the_migrations_match_the_models(db):
    call_command("makemigrations", "--check", "--dry-run")
