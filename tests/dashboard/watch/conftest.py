import pytest
from django.core.cache import cache

from tests.support.watched import Watched


@pytest.fixture
def watched(world):
    cache.clear()
    return Watched(world)
