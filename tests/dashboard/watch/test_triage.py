from dashboard.accounts.models import Role
from dashboard.pulls.github import comment
from dashboard.runs.models import Result
from dashboard.watch.models import Regression, Triage
from tests.support.community import CAUSE

BOOM = "fail: ValueError: boom"
ANN = {"status": "known", "owner": "@ann", "note": "cuDNN drift", "link": "https://example.org/7"}


def found(client, q):
    return [row["test"]["case"] for row in client.get("/api/v1/tests", {"q": q}).json()["items"]]


def test_a_regressions_triage_outlasts_runs_and_ends_with_it(watched, maintainer):
    watched.commit(test_x=BOOM, test_y="fail: other")
    watched.measure()
    regression = Regression.objects.get(cause="ValueError: boom")
    maintainer.post(f"/regressions/{regression.id}/triage/", ANN)
    watched.commit(test_x="fail: it now fails in another way")
    watched.measure()
    assert watched.world.states() == {"test_x": "broken", "test_y": "broken"}
    test = regression.cells.get().test
    pages = ["/regressions/", regression.get_absolute_url(), f"/tests/{test.id}/", "/triage/"]
    pages += [test.results.last().get_absolute_url(), "/search/?q=is:broken", "/search/?q=cudnn"]
    assert [page for page in pages if "known, ann" not in maintainer.get(page).text] == []
    assert found(maintainer, "owner:Ann") == found(maintainer, "triage:known") == ["test_x"]
    assert (
        found(maintainer, "triage:new") == found(maintainer, "is:broken -owner:ann") == ["test_y"]
    )
    assert len(maintainer.get("/regressions/?q=drift").context["rows"]) == 1

    watched.commit(test_x=0.0), watched.measure()
    watched.commit(test_x=BOOM), watched.measure()
    assert found(maintainer, "owner:ann") == []


def test_a_causes_triage_shows_on_later_failures_and_gives_way_to_a_regressions(
    watched, maintainer
):
    watched.commit(test_x=BOOM), watched.measure()
    url = f"/results/{Result.objects.get(outcome='fail').id}/triage/"
    maintainer.post(url, ANN), maintainer.post(url, ANN | {"status": "wont_fix"})
    watched.commit(test_y=BOOM)
    later = watched.measure()
    assert found(maintainer, 'triage:"won\'t fix"') == ["test_x", "test_y"]
    assert "fix, ann" in maintainer.get("/blockers/").text
    maintainer.post(f"/regressions/{later.id}/triage/", {"status": "new", "owner": "bo"})
    assert (found(maintainer, "owner:ann"), found(maintainer, "owner:bo")) == (
        ["test_x"],
        ["test_y"],
    )
    maintainer.post(url, {"remove": ""})
    assert Triage.objects.get().owner == "bo"


def test_it_shows_in_a_check_and_changes_no_verdict(community, maintainer):
    check = community.check
    assert (community.triage.cause, check.verdict) == (CAUSE, "failure")
    assert maintainer.get(check.get_absolute_url()).text.count('href="https://example.org/1"') > 1
    findings = maintainer.get(f"/api/v1/checks/{check.id}/findings").json()["items"]
    assert findings[0]["triage"]["status"] == "known"
    assert "Triaged: `known, " in comment.markdown(check, "")


def test_only_a_maintainer_triages_and_a_link_is_a_web_address(watched, maintainer, signed_in):
    watched.commit(test_x=BOOM)
    url = f"/regressions/{watched.measure().id}/triage/"
    assert signed_in(Role.VIEWER).post(url, ANN).status_code == 403
    refused = maintainer.post(url, ANN | {"link": "javascript:alert(1)"})
    assert "valid URL" in refused.text and "cuDNN drift" in refused.text
    assert not Triage.objects.exists()
