"""The product's settings on a throw-away data folder. DATABASE_URL still selects PostgreSQL."""

import atexit
import os
import shutil
import tempfile

os.environ["PIRBOARD_HOME"] = tempfile.mkdtemp(prefix="pirboard-tests-")
os.environ["PIRBOARD_SECRET_KEY"] = "only for tests"
for variable in ("BROKER_URL", "PIRBOARD_PUBLIC", "PIRBOARD_URL"):
    os.environ.pop(variable, None)
atexit.register(shutil.rmtree, os.environ["PIRBOARD_HOME"], ignore_errors=True)

from dashboard.settings import *  # noqa: E402, F403

if DATABASES["default"]["ENGINE"].endswith("sqlite3"):  # noqa: F405
    # A file, not memory, so that threads meet the locking that they meet in use.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.db")}  # noqa: F405
