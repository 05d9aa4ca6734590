"""Wheels that are named on the command line."""

import os

from runner import Environment, SetupError, paths
from runner.worker.protocol import Wheel
from runner.worker.slots import Slot
from runner.worker.wheels import WheelCache, is_url


def wheel_source(typed: str) -> str:
    if not typed or is_url(typed):
        return typed
    if not os.path.isfile(path := os.path.abspath(os.path.expanduser(typed))):
        raise SetupError(f"There is no wheel '{typed}'.")
    return path


def verify_wheel(source: str, commit: str, slot: Slot) -> Environment:
    """Probe a wheel before any test runs, so that a wrong one is a set-up error."""
    (installed,) = slot.interpreters.values()
    wheel = Wheel(source=source, commit=commit)
    with WheelCache(paths.wheels()).over(installed, wheel, slot) as (interpreter, _):
        return interpreter.environment
