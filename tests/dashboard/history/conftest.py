import pytest

from tests.dashboard.conftest import checkout, page, pirboard, postgresql, world  # noqa: F401
from tests.history.story import Story


@pytest.fixture
def story(db, checkout):  # noqa: F811
    return Story(checkout)
