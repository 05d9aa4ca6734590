"""Runs the tests marked `database` on a throw-away PostgreSQL. Its arguments go to pytest."""

import os
import subprocess
import sys

import pytest

from tests.support.processes import postgresql_server

CHOSEN = "database and not one_database"

if __name__ == "__main__":
    try:
        with postgresql_server() as url:
            command = [sys.executable, "-m", "pytest", "-m", CHOSEN, *sys.argv[1:]]
            one_paddle = {"DATABASE_URL": url, "PIRBOARD_TEST_PYTHONS": ""}
            status = subprocess.call(command, env=os.environ | one_paddle)
    except pytest.skip.Exception as missing:
        print(f"Skipped on PostgreSQL: {missing}")
    else:
        sys.exit(status)
