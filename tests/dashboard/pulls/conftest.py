from datetime import UTC, datetime

import pytest
import time_machine
from django.utils import timezone

from dashboard.pulls.models import Options


@pytest.fixture
def posting(world, github):
    Options.objects.create(repository=world.repository, posting_since=timezone.now())
    return github


@pytest.fixture
def clock():
    """Time stands still, in every thread, until the test shifts it."""
    with time_machine.travel(datetime.now(UTC), tick=False) as traveller:
        yield traveller
