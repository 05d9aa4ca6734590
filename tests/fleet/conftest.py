from tests.dashboard.conftest import checkout, pirboard, postgresql  # noqa: F401
