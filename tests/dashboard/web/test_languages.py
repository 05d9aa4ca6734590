import gettext
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.system import need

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
