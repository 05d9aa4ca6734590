import os
import subprocess
import sys

from runner import sandbox
from runner.workspace import workspace
from tests.support.system import need


def test_the_sandbox_gets_the_hosts_shared_memory_and_so_composes_shm_size():
    need("bwrap")
    with workspace() as space:
        inside = sandbox.arguments(sandbox.plan(sys.executable, space), space)
        device = subprocess.check_output([*inside, "stat", "--format=%d", "/dev/shm"])
    assert int(device) == os.stat("/dev/shm").st_dev
