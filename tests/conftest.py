import os
import sys

import pytest

from pirboard.runner import MODES, probe_environment

MORE_PYTHONS = os.environ.get("PIRBOARD_TEST_PYTHONS", "").split(os.pathsep)
PYTHONS = [sys.executable, *filter(None, MORE_PYTHONS)]


@pytest.fixture(scope="session", params=PYTHONS, ids=range(len(PYTHONS)))
def paddle(request):
    """Each Paddle interpreter at hand, probed in every mode."""
    return probe_environment(request.param, MODES.values())
