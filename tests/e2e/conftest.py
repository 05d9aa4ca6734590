from tests.dashboard.conftest import checkout, pirboard  # noqa: F401
