from benchmarks.commands import CASES
from dashboard.commands.cli import COMMANDS


def test_every_command_has_a_timing():
    assert set(CASES) == set(COMMANDS)
