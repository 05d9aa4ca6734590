"""Uses a released pirboard as a team would, and keeps its data for the upgrade test.

    python -m tests.upgrade.record NAME /opt/pirboard/bin/pirboard

Install the release with its `cpu` extra, at a path that says nothing of your machine: results hold
the interpreter's path. Only documented commands, pages and endpoints are used.
"""

import gzip
import json
import re
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

import httpx

from dashboard import example
from tests.support.processes import Pirboard, postgresql_server
from tests.support.signing_in import use_link
from tests.support.system import eventually, need
from tests.upgrade.release import REPOSITORY, Release, git_variables, submit

SOFTMAX = "test/legacy_test/test_softmax_op.py"
PASSWORD = "an example's 密码"
NOTE = "认领: float16 needs a GPU"
CAMPAIGN = "OpTests under PIR 迁移"
# Git's sample hooks, the worker's cache, and files of absolute paths that each fetch writes again.
LEFT_OUT = {"hooks", "trees", "FETCH_HEAD", "alternates"}


def make_origin(folder):
    """The example repository, with a pull request 105 that breaks softmax's tests."""
    example.build(work := folder / "work")
    file = work / SOFTMAX
    file.write_text(file.read_text().replace("return np.exp(x) /", "return 2 * np.exp(x) /"))
    git = ["git", "-c", "user.name=pirboard example", "-c", "user.email=example@example.invalid"]
    for arguments in (
        ["init", "--bare", "--template=", "--initial-branch=develop", "../origin.git"],
        ["commit", "--all", "--message=Double softmax's reference"],
        ["push", "../origin.git", "HEAD~:refs/heads/develop", "HEAD:refs/pull/105/head"],
    ):
        subprocess.run([*git, *arguments], cwd=work, check=True, capture_output=True)


class Account:
    """Signs in by a link, and makes itself an API token."""

    def __init__(self, address, link):
        self.browser = httpx.Client(base_url=address, trust_env=False, timeout=60)
        use_link(self.browser, link)
        self.token = self.new_token("scripts")

    def new_token(self, name):
        page = self.browser.send(submit(self.browser, "/account/", name=name).next_request)
        return re.search(r'id="secret">(\w+)', page.text)[1]

    def api(self, method, path, **body):
        headers = {"Authorization": f"Bearer {self.token}"}
        answer = self.browser.request(method, f"/api/v1/{path}", json=body, headers=headers)
        assert answer.is_success, answer.text
        return answer.json() if answer.content else None

    def items(self, path):
        return self.api("GET", path)["items"]

    def wait_for(self, path):
        eventually(lambda: self.api("GET", path)["finished_at"], pause=1)
        return self.api("GET", path)


def add_people(owner, address):
    """Return the viewer's account, and every credential."""
    accounts = {}
    for name, role in (("example-admin", "administrator"), ("example-viewer", "viewer")):
        link = owner.api("POST", "people", name=name, role=role)["link"]
        account = accounts[name] = Account(address, link)
        fields = {"new_password1": PASSWORD, "new_password2": PASSWORD}
        assert submit(account.browser, "/account/password/", **fields).is_redirect
    revoked = owner.new_token("revoked")
    owner.api("DELETE", f"tokens/{owner.items('tokens')[-1]['id']}")
    return accounts["example-viewer"], {
        "passwords": dict.fromkeys(accounts, PASSWORD),
        "api_tokens": {name: account.token for name, account in accounts.items()},
        "revoked_api_token": revoked,
        "worker_token": owner.api("POST", "worker-tokens", name="gpu-host")["token"],
    }


def work(owner, viewer):
    """Fill the site. Return the texts that each page must show."""
    owner.api("POST", "registered", patterns=["test"])
    for rev, tests in (("develop~", [SOFTMAX]), ("", [])):
        run = owner.api("POST", "runs", rev=rev, tests=tests)
        run = owner.wait_for(f"runs/{run['id']}")
    check = owner.api("POST", "checks", pull="105")
    owner.api("POST", f"checks/{check['id']}/approve")
    check = owner.wait_for(f"checks/{check['id']}")
    tests = "legacy_test/test_*_op.py\ntest_static_api\ntest_layers"
    owner.api("POST", "campaigns", name=CAMPAIGN, mode="pir", tests=tests, tag="[PIR]")
    softmax = next(file for file in owner.items("campaigns/1/files") if file["path"] == SOFTMAX)
    # With an open pull request, since any other claim lapses.
    viewer.api("PUT", f"campaigns/1/files/{softmax['id']}/claim", note=NOTE, pr=105)
    owner.api("POST", "schedules", platform=run["platform"], at="03:25", tests=[SOFTMAX])
    finding = owner.items(f"checks/{check['id']}/findings")[0]
    return {
        "/": [run["platform"]],
        "/runs/": [run["title"], run["commit"][:10]],
        f"/runs/{run['id']}/": ["test_softmax_op.py", "test_layers.py"],
        f"/matrix/?path={SOFTMAX}": ["TestSoftmaxOpFloat64", "test_check_grad"],
        f"/results/{finding['head_result_id']}/": [finding["case"], "not less than or equal to"],
        "/history/prs/": ["#103", "Check softmax under PIR and prim"],
        "/history/tolerances/": ["test_layers.py"],
        "/campaigns/": [CAMPAIGN],
        "/campaigns/1/?stage=all": [CAMPAIGN, "test_fused_op.py", "example-viewer", NOTE],
        "/schedules/": ["03:25", SOFTMAX],
        "/pulls/": ["Double softmax's reference"],
        f"/checks/{check['id']}/": [check["sentence"], finding["class_name"]],
        "/admin/": ["example-admin", "example-viewer"],
        "/admin/tokens/": ["gpu-host", "scripts"],
        "/admin/record/": [CAMPAIGN],
    }


def call(pirboard, *arguments):
    done = pirboard(*arguments)
    assert done.returncode == 0, done.stderr


def dump_postgresql(pirboard, release):
    with postgresql_server() as url:
        pirboard.env["DATABASE_URL"] = url
        call(pirboard, "restore", release.backup)
        pg_dump = need("pg_dump", *Path("/usr/lib/postgresql").glob("*/bin"))
        sql = subprocess.check_output([pg_dump, "--no-owner", "--rows-per-insert=1000", url])
    # Only psql reads the first, and only the newest servers know the second.
    sql = re.sub(rb"(?m)^(\\(un)?restrict|SET transaction_timeout) .*\n", b"", sql)
    release.postgresql_dump.write_bytes(gzip.compress(sql, mtime=0))


def pack(folder, release):
    with closing(sqlite3.connect(folder / "data/pirboard.db")) as database:
        rows = "\n".join(database.iterdump())
    for private in (Path.home(), Path.cwd(), folder):
        assert f"{private}/" not in rows, f"the data mentions {private}"

    def portable(entry):
        is_needless = LEFT_OUT & set(Path(entry.name).parts)
        return None if is_needless else entry.replace(uid=0, gid=0, uname="", gname="", deep=False)

    with tarfile.open(release.archive, "w:xz") as archive:
        for name in ("data", "origin.git"):
            archive.add(folder / name, name, filter=portable)


def record(release, command, folder):
    make_origin(folder)
    pirboard = Pirboard(folder)
    pirboard.command = [command]
    pirboard.env |= git_variables(folder / "origin.git") | {"PIRBOARD_HOME": str(folder / "data")}
    call(pirboard, "mode", "no_inplace", "--base=pir", "--flag=FLAGS_pir_apply_inplace_pass=0")
    call(pirboard, "history", "--repo", REPOSITORY, "--rev=develop")
    with pirboard.started("up", "--repo", REPOSITORY, "--rev=develop", "--port=0") as site:
        owner = Account(site.address, site.link)
        viewer, facts = add_people(owner, site.address)
        facts["pages"] = work(owner, viewer)
    release.archive.parent.mkdir(parents=True)
    release.facts_file.write_text(json.dumps(facts, indent=2, ensure_ascii=False) + "\n")
    call(pirboard, "backup", release.backup)
    pack(folder, release)
    dump_postgresql(pirboard, release)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        record(Release(sys.argv[1]), sys.argv[2], Path(scratch))
