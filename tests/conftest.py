import os
import sys

import pytest

from pirboard.runner import MODES, probe_environment

MORE_PYTHONS = os.environ.get("PIRBOARD_TEST_PYTHONS", "").split(os.pathsep)
PYTHONS = [sys.executable, *filter(None, MORE_PYTHONS)]
SLOW = {"postgresql", "with_paddle", "run_command", "faults", "deploying", "browser", "demo"}


@pytest.fixture(scope="session", params=PYTHONS, ids=range(len(PYTHONS)))
def paddle(request):
    """Each Paddle interpreter at hand, probed in every mode."""
    return probe_environment(request.param, MODES.values())


def pytest_collection_modifyitems(items):
    """So that no process is left with a long file at the end."""
    items.sort(key=lambda item: item.path.stem.removeprefix("test_") not in SLOW)
