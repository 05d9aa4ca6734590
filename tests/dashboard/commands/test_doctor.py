import pytest

from dashboard.commands import cli
from runner import MODES, SetupError
from runner.worker import diagnosis
from runner.worker.protocol import Card
from tests.support.processes import Pirboard
from tests.support.world import probed


def test_on_a_workers_host_it_checks_each_mode_and_makes_no_database(tmp_path):
    pirboard = Pirboard(tmp_path)
    done = pirboard("doctor")
    assert "ok       pir passed its self-check." in done.stdout
    assert "limit    cinn is unavailable. Paddle 3.3.1 was built without CINN." in done.stdout
    assert not list(pirboard.folder.rglob("*.db"))


def test_it_names_an_interpreter_without_paddle_and_a_database_that_is_down(pirboard):
    pirboard.env["DATABASE_URL"] = f"postgresql://pirboard@/none?host={pirboard.folder}"
    done = pirboard("doctor", "--python", "no-such-python")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, "2 problems.")
    assert "Cannot read the database" in done.stdout
    assert "no-such-python is not an interpreter" in done.stdout


@pytest.fixture
def doctor(monkeypatch, capsys, tmp_path):
    """Its exit status and its text, on a host that is described to it."""

    def run(environment, cards):
        monkeypatch.setenv("PIRBOARD_HOME", str(tmp_path))
        monkeypatch.delenv("DATABASE_URL", raising=False)
        monkeypatch.setattr(diagnosis, "discover", cards)
        monkeypatch.setattr(diagnosis, "probe_environment", lambda *args: environment)
        with pytest.raises(SystemExit) as ending:
            cli.dispatch(["doctor"])
        return ending.value.code, " ".join(capsys.readouterr().out.split())

    return run


def test_what_is_normal_for_a_build_is_no_problem(doctor):
    status, text = doctor(probed(unavailable={"cinn": "No CINN.", "pt/sot": "No SOT."}), list)
    assert (status, text.count(" limit "), text.count(" ok ")) == (0, 3, 2 + len(MODES))


def test_each_problem_comes_with_what_to_do(doctor):
    cards = [Card(index=index, name="V100", memory_mb=16_000) for index in range(2)]
    status, text = doctor(probed(sandboxed=False, unavailable={"pir": "It crashed."}), cards.copy)
    assert (status, text.count("on card")) == (1, 1)
    for advice in (
        "Install paddlepaddle-gpu",
        "Install bubblewrap",
        "It crashed. Try",
        "3 problems",
    ):
        assert advice in text


def test_a_card_whose_memory_is_not_reported_is_listed(doctor):
    _, text = doctor(probed(), [Card(index=0, name="GB10", memory_mb=None)].copy)
    assert "GB10, memory not reported" in text


def test_a_driver_that_fails_does_not_hide_the_rest(doctor):
    def failing():
        raise SetupError("NVML cannot describe the cards.")

    status, text = doctor(probed(), failing)
    assert (status, "NVML" in text, "pir passed" in text) == (1, True, True)
