import gettext
import re
import shutil
import subprocess
import sys
from pathlib import Path

from dashboard.accounts.models import Role
from dashboard.runs import wordings
from dashboard.runs.jobs import leases
from dashboard.runs.models import Job, Result, Run
from tests.support.system import need
from tests.support.world import result

ROOT = Path(__file__).parents[3]
CATALOG = "dashboard/locale/zh_Hans/LC_MESSAGES/django"


def test_the_browser_chooses_and_the_switch_overrides(world, client, settings):
    settings.PUBLIC = True
    chinese = {"Accept-Language": "zh-CN,zh;q=0.9"}
    assert "总览" in client.get("/", headers=chinese).text
    assert "总览" not in client.get("/", headers={"Accept-Language": "de"}).text
    assert client.post("/language/", {"language": "en", "next": "/runs/"}).url == "/runs/"
    assert "总览" not in client.get("/", headers=chinese).text


def test_every_message_is_translated_and_compiled(tmp_path):
    """`make messages` mends a failure, once the new ones are translated."""
    copy = tmp_path / "source"
    for folder in ("dashboard", "runner", "templates"):
        shutil.copytree(ROOT / folder, copy / folder)
    variables = {"PATH": str(Path(need("msgfmt")).parent), "PIRBOARD_HOME": str(tmp_path / "data")}
    # From the current folder, so that it is the copy's catalog that is rewritten.
    extract = [sys.executable, "-m", "dashboard", "makemessages"]
    subprocess.run(extract, cwd=copy, check=True, env=variables)
    compile_ = ["msgfmt", "--check-format", "--statistics", "-o", "new.mo", f"{CATALOG}.po"]
    done = subprocess.run(compile_, cwd=copy, capture_output=True, text=True)
    assert re.fullmatch(r"\D*\d+\D*", done.stderr), done.stderr  # one count: the translated

    def messages(name):
        with (copy / name).open("rb") as file:
            return gettext.GNUTranslations(file)._catalog | {"": ""}

    assert messages("new.mo") == messages(f"{CATALOG}.mo")


def test_reasons_titles_and_states_of_runs_are_translated(world, signed_in):
    chinese = signed_in(Role.MAINTAINER, headers={"Accept-Language": "zh-CN"})
    world.run(result(outcome="fail", enabled=False, cause="KeyError"), result("test_y"))
    failing, passing = (
        chinese.get(f"/tests/{each.test_id}/").text for each in Result.objects.all()
    )
    assert "强制开启后失败：KeyError" in failing
    assert "was seen at work" not in passing
    chinese.post("/matrix/rerun/")
    assert Run.objects.first().title == "All registered tests"
    world.claim(waiting := Job.objects.open().get())
    leases.set_back(Job.objects.filter(status="running"), wordings.WORKER_VANISHED())
    pages = "".join(
        chinese.get(url).text for url in ("/runs/", "/workers/", f"/jobs/{waiting.id}/")
    )
    english = [
        "All registered",
        "stopped reporting",
        "free slot",
        "Run 1",
        "queued",
        "online",
        " on cpu",
    ]
    assert [text for text in english if text in pages] == []
