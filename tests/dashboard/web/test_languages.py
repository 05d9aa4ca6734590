import ast
import gettext
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from django.utils import translation

import pirboard
from pirboard.dashboard.web.sentences import PATTERNS, PLACEHOLDER, said
from tests.system import need

SOURCE = Path(pirboard.__file__).parent
CATALOG = "locale/zh_Hans/LC_MESSAGES/django"


def test_the_browser_chooses_and_the_switch_overrides(world, client, settings):
    settings.PUBLIC = True
    chinese = {"Accept-Language": "zh-CN,zh;q=0.9"}
    assert "总览" in client.get("/", headers=chinese).text
    assert "总览" not in client.get("/", headers={"Accept-Language": "de"}).text
    assert client.post("/language/", {"language": "en", "next": "/runs/"}).url == "/runs/"
    assert "总览" not in client.get("/", headers=chinese).text


def test_every_message_is_translated_and_compiled(tmp_path):
    """`make messages` mends a failure, once the new ones are translated."""
    copy = shutil.copytree(SOURCE / "dashboard", tmp_path / "dashboard")
    extract = [sys.executable, "-m", "django", "makemessages", "--all", "--no-obsolete"]
    subprocess.run(extract, cwd=copy, check=True, env={"PATH": str(Path(need("msgfmt")).parent)})
    compile_ = ["msgfmt", "--check-format", "--statistics", "-o", "new.mo", f"{CATALOG}.po"]
    done = subprocess.run(compile_, cwd=copy, capture_output=True, text=True)
    assert re.fullmatch(r"\D*\d+\D*", done.stderr), done.stderr  # one count: the translated

    def messages(name):
        with (copy / name).open("rb") as file:
            return gettext.GNUTranslations(file)._catalog | {"": ""}

    assert messages("new.mo") == messages(f"{CATALOG}.mo")


def test_every_pattern_still_has_its_sentence():
    files = [file for file in SOURCE.rglob("*.py") if file.parent.name != "sentences"]
    nodes = (node for file in files for node in ast.walk(ast.parse(file.read_text())))
    words = set(
        re.findall(
            r"[a-z]+", " ".join(str(n.value) for n in nodes if isinstance(n, ast.Constant)).lower()
        )
    )
    bare = {p: PLACEHOLDER.sub("", p).replace("(s)", "").lower() for p in PATTERNS}
    assert [p for p in PATTERNS if not set(re.findall(r"[a-z]+", bare[p])) <= words] == []


@pytest.mark.parametrize(
    ("english", "chinese"),
    [
        (
            "1 test newly fails in an enabled mode (pir).",
            "1 个单测在已开启的模式（pir）下新增失败。",
        ),
        ("Fails: 100%(x)s. Not ours.", "失败：100%(x)s. Not ours."),
        ("Fails when forced: flaky.", "强制开启后失败：flaky."),
        (
            "It is flaky at the base. Now: Passes: pt was seen at work, and 2 assertions ran.",
            "它在基线上不稳定。现在：通过：确实走到了 pt，并执行了 2 个断言。",
        ),
        (
            "Checking got weaker: 2 tests now skipped, 1 test loosened.",
            "检查变弱了：2 个单测被跳过，1 个单测放宽。",
        ),
        (
            "The edit would also enable A::b, which is held back, and 4 more.",
            "这处修改还会开启 A::b（暂缓）和另外 4 个单测。",
        ),
        ("Nobody wrote this.", "Nobody wrote this."),
    ],
)
def test_a_stored_sentence_is_said_in_chinese_and_what_it_quotes_stays(english, chinese):
    with translation.override("zh-hans"):
        assert said(english) == chinese
