import pytest

from pirboard.runner import Selector
from tests.dashboard.conftest import checkout, maintainer, page, pirboard, signed_in, world  # noqa: F401
from tests.insights.measured import sample
from tests.runner.trees import run


@pytest.fixture(scope="session")
def reported(tmp_path_factory, paddle):
    folder = tmp_path_factory.mktemp("reported")
    names = ("Reported", "Crashing", "Leaking", "Tolerance", "Unseen")
    selectors = [Selector(class_name=name, modes=["pir"]) for name in names]
    selectors.append(Selector(class_name="Across"))
    modes = ["legacy", "pir", "cinn"]
    known = [Selector(class_name="Reported", case="test_large_values")]
    options = {"selectors": selectors, "known_failures": known, "follow_ups": True}
    return run(folder, paddle, sample("reported"), modes, **options)
