import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from dashboard.accounts.models import ApiToken, Role
from dashboard.reported.models import CiLog, ReportedResult
from dashboard.runs.models import Platform
from tests.support.world import FILE, result

JOB = "https://ci.example.org/jobs/1"


def upload(client, text, **fields):
    log = SimpleUploadedFile("job.log", text.encode())
    return client.post(
        "/reported/new/", {"log": log, "platform": "GPU job", "rev": "main"} | fields
    )


def panel(client, url, **headers):
    return (
        client.get(url, headers=headers).text.partition('id="reported"')[2].split("</section>")[0]
    )


def test_the_command_matches_entries_to_files_and_stores_a_log_once(
    ci, checkout, pirboard, tmp_path
):
    checkout.commit(ci.tree)
    (tmp_path / "job.log").write_text(ci.log)
    options = ["import", "--repo", checkout.folder, "--rev=main", "--platform=gpu", "--json=out"]
    refused = pirboard(*options, "job.log", "missing.log")
    assert (refused.returncode, "Nothing was imported" in refused.stderr) == (2, True)
    assert "already" not in pirboard(*options, "job.log").stdout
    assert "imported already" in pirboard(*options, "job.log").stdout
    document = json.loads((tmp_path / "out").read_text())
    assert document["unmatched"] == ["allocator_test"]
    found = {each["name"]: (each["file"], each["outcome"]) for each in document["reported"]}
    assert len(document["reported"]) == len(found) == 11
    assert found["test_retry"] == ("test/unit/test_retry.py", "flaky")
    assert found["test_pass_static_build"] == ("test/unit/test_pass.py", "pass")
    assert found["test_twin"] == ("test/unit/test_twin.py", "pass")
    assert found["test_twin_other"] == ("test/other/test_twin.py", "fail")


def test_a_stem_of_two_files_matches_neither_without_cmake(ci, world, maintainer):
    world.advance({path: "" for path in ci.tree if path.endswith(".py")})
    upload(maintainer, ci.log)
    assert "test_twin" in CiLog.objects.get().unmatched


def test_pytests_junit_through_the_api(ci, world, maintainer):
    world.advance(ci.tree)
    api = Client(headers={"Authorization": f"Bearer {ApiToken.objects.issue(maintainer.user, '')}"})

    def post(query):
        form = "application/x-www-form-urlencoded"  # as `curl --data-binary` calls it
        padded = ci.pytest_xml + " " * 3 * 2**20
        return api.post(f"/api/v1/reported?platform=cpu&{query}", padded, form).json()

    assert "Give the commit or the pull request" in post("")["detail"]
    assert "no commit" in post("rev=nope")["detail"]
    assert "valid URL" in post("rev=main&url=javascript:alert(1)")["detail"]
    first, second = post("rev=main"), post(f"rev=main&pr=7&url={JOB}")
    assert (first["is_new"], second["is_new"], second["log"]["url"]) == (True, False, JOB)
    results = api.get(f"/api/v1/reported/{first['log']['id']}/results").json()["items"]
    assert [(r["file"], r["class_name"], r["case"], r["outcome"]) for r in results] == [
        ("test/other/test_twin.py", "", "", "fail"),
        (FILE, "TestA", "test_y", "fail"),
        (FILE, "", "test_plain", "fail"),
        (FILE, "TestA", "test_z", "skip"),
        (FILE, "TestA", "test_x", "pass"),
        (FILE, "", "test_plain", "pass"),
    ]
    api.delete(f"/api/v1/reported/{first['log']['id']}")
    assert not ReportedResult.objects.exists()


def test_it_stands_beside_measured_results_and_moves_none(ci, world, maintainer):
    world.advance(ci.tree)
    world.run(result(outcome="fail"), result("test_other"))
    before = world.states(), world.progress().counts, Platform.objects.count()
    upload(maintainer, ci.pytest_xml, platform="cpu", url=JOB)
    upload(maintainer, "1/1 Test #1: test_a ....   Passed    0.1 sec", platform="cpu")
    assert (world.states(), world.progress().counts, Platform.objects.count()) == before
    pages = {t.case: f"/tests/{t.id}/" for t in world.repository.files.get(path=FILE).tests.all()}
    own, other = (panel(maintainer, pages[case]) for case in ("test_x", "test_other"))
    assert (">this test <" in own, ">the whole file <" in own, JOB in own) == (True, True, True)
    assert (">this test <" in other, ">the whole file <" in other) == (False, True)
    assert "整个文件" in panel(maintainer, pages["test_x"], accept_language="zh-hans")


def test_a_pull_requests_page_lists_the_failures_of_its_own_push(ci, community, maintainer):
    verdict, head = community.check.verdict, community.check.head.sha
    failed = "Test #1: test_a ....***Failed 0.1 sec\n"
    upload(maintainer, "Test #1: test_a ....***Timeout 9 sec", pr="9", rev="main")
    upload(maintainer, failed + "Test #1: test_a ....   Passed 0.1 sec", rev=head)
    logs, _, failures = panel(maintainer, "/pulls/9/").partition("<h3>")
    assert ("another push" in logs, "1 timed out" in logs) == (True, True)
    assert ("flaky: passed only on retry" in failures, "timed out" in failures) == (True, False)
    community.check.refresh_from_db()
    assert community.check.verdict == verdict
    for number, url in ((2, "/history/prs/2/"), (77, "/pulls/77/")):
        upload(maintainer, failed, pr=number, rev="")
        assert "commit not given" in panel(maintainer, url)
    assert maintainer.get("/pulls/78/").status_code == 404


def test_a_result_follows_its_file_when_it_moves(world, maintainer):
    world.advance({FILE: "class TestA:\n    pass\n" * 20})
    upload(maintainer, "Test #1: test_a ....***Failed 0.1 sec")
    world.checkout.git("mv", FILE, "test/unit/test_moved.py")
    world.advance()
    assert ReportedResult.objects.get().file.path == "test/unit/test_moved.py"


@pytest.mark.parametrize("role", [Role.VIEWER, Role.MAINTAINER])
def test_an_upload_needs_a_maintainer_and_the_forms_token(world, signed_in, role):
    browser = signed_in(role, enforce_csrf_checks=True)
    browser.cookies.update(browser.get("/account/").cookies)
    answer = upload(browser, "Test #1: test_a ....   Passed")
    was_read = hasattr(answer.wsgi_request, "_files")
    assert (answer.status_code, was_read) == (403, role == Role.MAINTAINER)
    assert not CiLog.objects.exists()
