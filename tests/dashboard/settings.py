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

from pirboard.dashboard.settings import *  # noqa: E402, F403
