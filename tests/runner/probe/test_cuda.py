"""Forking a GPU build. PIRBOARD_TEST_GPU_PYTHON names an interpreter with one."""

import os
import re
import sys

import pytest

from runner import MODES, EnvironmentChanged, JobSpec, Placement, execute, probe_environment
from tests.support.trees import FILE, Results, make_tree, run_afresh

GPU_PYTHON = os.environ.get("PIRBOARD_TEST_GPU_PYTHON")
LINEAGE = """
import os, unittest, paddle
IMPORTER, FORKER = os.getpid(), os.getppid()
class Lineage(unittest.TestCase):
    def test_computes(self):
        assert float(paddle.ones([2]).sum()) == 2
        print(FORKER, IMPORTER)
"""


@pytest.mark.skipif(not GPU_PYTHON, reason="the GPU wheel is too large for CI")
def test_only_a_fork_ever_looks_for_the_driver(tmp_path):
    class Traced(Placement):
        def variables(self):
            return {"LD_DEBUG": "libs", "LD_DEBUG_OUTPUT": str(tmp_path / "loader")}

    environment = probe_environment(GPU_PYTHON, [])
    assert environment.can_fork
    environment.sandbox = None  # so that process ids are the host's
    job = JobSpec(file=FILE, modes=[MODES["legacy"]])
    events = execute(job, make_tree(tmp_path, LINEAGE), environment, placement=Traced())
    (result,) = Results(list(events)).values()
    forker, importer = result.log.split()[-2:]
    trace = "".join(file.read_text() for file in tmp_path.glob("loader.*"))
    seekers = set(re.findall(r"(\d+):\s+find library=libcuda\.so", trace))
    assert (result.outcome, importer in seekers, forker in seekers) == ("pass", True, False)


def test_no_case_runs_on_the_cpu_under_a_cards_name(tmp_path):
    environment = probe_environment(sys.executable, [])
    environment.platform = environment.platform.model_copy(update={"device": "gpu"})
    with pytest.raises(EnvironmentChanged):
        run_afresh(tmp_path, environment, LINEAGE, ["pir"])
