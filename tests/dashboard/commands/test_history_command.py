import json

from tests.support.story import BASICS, FILE, method

MARKED = method("pass", above="@test_with_pir_api")
CATCH_UP = """
from dashboard.history.chores import catch_up
from dashboard.runs.branch.tracking import serve
serve(repository := Repository.objects.get(), "HEAD")
catch_up(repository)
print(*HistoryStep.objects.values_list("pr", flat=True), History.objects.get().tip)
"""


def test_the_command_and_then_the_schedulers_child(pirboard, checkout, tmp_path):
    checkout.commit(BASICS | {FILE: MARKED}, "Add (#1)")
    done = pirboard("history", "--repo", checkout.folder, "--json", "out.json")
    assert (done.returncode, done.stderr) == (0, "")
    assert "pir          1 enabled" in done.stdout
    assert json.loads((tmp_path / "out.json").read_text())["tests"][0]["modes"] == ["legacy", "pir"]
    tip = checkout.commit(subject="Later (#2)")
    assert pirboard("shell", "-c", CATCH_UP).stdout.endswith(f"1 2 {tip}\n")
