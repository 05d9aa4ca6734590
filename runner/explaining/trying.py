"""Runs a script as its reader would, so that none is offered that does not show its diff."""

import math
import re
import subprocess

from runner import sandbox
from runner.placement import Placement
from runner.records import Environment
from runner.workspace import workspace

SECONDS = 300
PRINTED = re.compile(r"^max abs diff: (nan|inf|[\d.]+(?:e[+-]\d+)?)$", re.M)


def shown_diff(script: str, environment: Environment, placement: Placement) -> float | None:
    with workspace() as space:
        (file := space.root / "reproduce.py").write_text(script)
        wrapper = sandbox.arguments(environment.sandbox, space) if environment.sandbox else []
        try:
            done = subprocess.run(
                [*wrapper, environment.interpreter, file],
                cwd=space.root,
                env=space.variables() | placement.variables(),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                errors="replace",
                timeout=SECONDS,
            )
        except subprocess.TimeoutExpired:
            return None
    printed = PRINTED.search(done.stdout)
    return float(printed[1]) if printed and not done.returncode else None


def is_same(shown: float | None, wanted: float | None) -> bool:
    if not (shown and wanted):
        return False
    return math.isclose(shown, wanted, rel_tol=1e-6) or math.isnan(shown) and math.isnan(wanted)
