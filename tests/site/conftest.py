import pytest

from tests.dashboard.conftest import checkout, maintainer, page, signed_in, world  # noqa: F401
from tests.site.community import Community


@pytest.fixture
def community(world):  # noqa: F811
    return Community(world)
