"""Mistakes in setting up, and what a data folder shows to others."""

import shutil
import stat
from pathlib import Path

import pytest

from dashboard import variables
from dashboard.runs import chores
from runner import SetupError
from tests.support.world import FILE


@pytest.mark.parametrize(
    "url",
    ["mysql://h/d", "postgresql://u:se/cret@h/d", "postgres://u:se#cret@h/d", "postgresql://h"],
)
def test_a_wrong_database_address_is_refused_without_its_password(url):
    with pytest.raises(SetupError, match="must look like") as refusal:
        variables.postgresql(url)
    assert "cret" not in str(refusal.value)


@pytest.mark.parametrize("url", ["http://[x", "board.example.org", "https://a.org/board", "http:"])
def test_a_wrong_site_address_is_refused(url, monkeypatch):
    monkeypatch.setenv("PIRBOARD_URL", url)
    with pytest.raises(SetupError, match="must look like"):
        variables.site_url("PIRBOARD_URL")


def test_data_is_private_in_an_open_folder_and_damage_gets_one_line(pirboard):
    home = Path(pirboard.env["PIRBOARD_HOME"])
    shutil.rmtree(home)
    home.mkdir(mode=0o755)
    done = pirboard("createsuperuser", "--no-input", "--username=a", "--email=a@example.invalid")
    assert done.returncode == 0, done.stderr
    assert stat.S_IMODE((home / "pirboard.db").stat().st_mode) == 0o600
    (home / "pirboard.db").write_text("not a database" * 100)
    done = pirboard("link")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)


def test_an_up_that_fails_changes_nothing(pirboard, checkout):
    checkout.commit({FILE: ""})
    checkout.git("branch", "empty", checkout.commit({FILE: None}))
    checkout.git("reset", "-q", "--hard", "HEAD~")
    pirboard("register", "--repo", checkout.folder, "test")
    done = pirboard("up", "--repo", checkout.folder, "--rev=empty", "--python=nope", "--port=0")
    assert done.returncode == 2
    assert "(1 file)" in pirboard("register").stdout


def test_pages_say_so_while_the_tracked_branch_is_gone(maintainer, world):
    world.checkout.git("branch", "-m", "renamed")
    chores.follow_branch()
    assert "cannot be followed" in maintainer.get("/").text
    run = {
        "rev": "renamed",
        "modes": "pir",
        "environment": world.worker.offers.get().environment_id,
    }
    assert maintainer.post("/runs/new/", run).status_code == 302
    world.checkout.git("branch", "-m", "main")
    chores.follow_branch()
    assert "cannot be followed" not in maintainer.get("/").text
