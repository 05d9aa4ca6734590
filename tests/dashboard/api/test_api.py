import math

import pytest
from django.test import Client

from dashboard.accounts.models import ApiToken, Role
from dashboard.api import api
from dashboard.history.models import SourceTest
from dashboard.runs.models import Run
from tests.support.community import CAUSE
from tests.support.records import measured
from tests.support.world import FILE


class Api:
    def __init__(self, browser):
        token = ApiToken.objects.issue(browser.user, "script")
        self.client = Client(headers={"Authorization": f"Bearer {token}"})

    def __call__(self, method, path, body=None, status=None):
        send = getattr(self.client, method)
        options = {} if method == "get" else {"content_type": "application/json"}
        response = send(f"/api/v1/{path}", body, **options)
        assert response.status_code in ([status] if status else [200, 204]), (path, response.text)
        is_json = response.text and "json" in response["Content-Type"]
        return response.json(parse_constant=pytest.fail) if is_json else response.text


@pytest.fixture
def call(signed_in):
    return Api(signed_in(Role.ADMINISTRATOR))


def operations(community):
    result = community.test.results.filter(commit__on_branch=True).last()
    ids = {"test": community.test.id, "result": result.id, "job": result.job_id, "number": 9}
    ids |= {"run": result.job.run_id, "check": community.check.id, "file": community.odd.id}
    ids |= {"campaign": community.campaign.id, "sha": community.repository.tip.sha}
    ids |= {"regression": community.regression.id, "bisection": community.bisection.id}
    ids |= {"triage": community.triage.id, "address": 1}
    ids |= {
        "log": community.ci_log.id,
        "ranking": "near",
        "kind": "md",
        "action": "pause",
        "schedule": 1,
        "build": result.environment_id,
        "person": 1,
        "token": 1,
    }
    in_git = {"test": SourceTest.objects.get().id, "number": 2}
    for path, methods in api.get_openapi_schema()["paths"].items():
        filled = path.removeprefix("/api/v1/").format(**ids | (in_git if "history" in path else {}))
        yield from ((method, filled) for method in methods)


def test_all_that_is_documented_answers_and_every_list_is_paged(community, call):
    sides = {"first": f"run:{Run.objects.last().id}", "second": "platform:cpu"}
    answers = {p: call("get", p, sides) for method, p in operations(community) if method == "get"}
    assert not any(isinstance(answer, list) for answer in answers.values())
    assert answers["blockers"]["items"][0]["cause"] == CAUSE
    assert [each["kind"] for each in answers["compare"]["items"]] == ["broke", "enabled"]
    assert answers["pulls/9"]["latest"]["verdict"] == "failure"
    assert answers["history/prs"]["items"][0]["switches"] == [["gained", "pir", 1]]
    assert answers["numerics/near"]["items"][0]["test"]["case"] == "test_x"
    second = call("get", "tests", {"q": "dir:unit", "page": 2, "page_size": 3})
    assert (second["count"], [row["test"]["case"] for row in second["items"]]) == (4, ["test_y"])


def test_a_viewer_can_change_nothing_but_a_claim(community, signed_in, client, settings):
    settings.PUBLIC = True
    viewer = Api(signed_in(Role.VIEWER))
    for method, path in operations(community):
        if method != "get":
            assert client.generic(method.upper(), f"/api/v1/{path}").status_code == 401, path
            if not path.endswith("/claim"):
                viewer(method, path, {}, status=403)


def test_nan_is_a_string(world, call):
    job = world.run(measured(diff=math.nan))
    assert call("get", f"jobs/{job.id}/results")["items"][0]["max_abs_diff"] == "NaN"


def test_a_wrong_filter_says_why(world, call):
    assert "Did you mean" in call("get", "tests", {"q": "pir:redy"}, 400)["detail"]
    assert "Choose from: cpu" in call("get", "overview", {"platform": "moon"}, 400)["detail"]
    call("get", "tests", {"page_size": 501}, 422)


def test_a_campaign_from_start_to_end(world, call):
    asked = {"name": "PIR", "mode": "pir", "tests": "test_a, test_nope"}
    assert call("post", "campaigns", asked, 400)["unmatched"] == ["test_nope"]
    own = "campaigns/{id}".format(
        **call("post", "campaigns", asked | {"leave_out": True})["campaign"]
    )
    call("put", own, asked | {"tests": "unit", "mode": "pt"})
    assert call("get", own)["names"] == ["test/unit"]
    claim = "{}/files/{id}/claim".format(own, **call("get", f"{own}/files")["items"][0])
    assert call("put", claim, {"note": "mine"})["lapses_at"]
    call("delete", claim)
    assert call("get", own)["stages"]["open"] == 1
    assert call("post", f"{own}/rerun", {})["modes"] == ["pt"]
    call("delete", own)
    assert call("get", "campaigns")["count"] == 0


def test_it_reruns_and_checks(community, call):
    assert call("post", "rerun", {"q": "is:broken"})["jobs"] == {"queued": 1}
    asked = {"modes": ["pir"], "repeat": True}
    assert call("post", f"tests/{community.test.id}/rerun", asked)["jobs"] == {"queued": 20}
    assert call("post", "runs", {"collect": True})["modes"] == []
    again = call("post", f"checks/{community.check.id}/again", {"tests": ["test/odd"]})
    assert call("get", f"checks/{again['id']}/picks")["count"] == 2
    assert call("post", "checks", {"pull": "work"})["head"] == again["head"]


def test_it_sets_the_site_up(world, call):
    call("post", "registered", {"patterns": [FILE]})
    call("delete", "registered?pattern=test")
    assert call("get", "registered")["items"] == [FILE]
    schedule = call("post", "schedules", {"platform": "cpu", "at": "01:30"})
    call("post", f"schedules/{schedule['id']}/pause")
    assert call("get", "schedules")["items"] == [schedule | {"paused": True}]
    person = call("post", "people", {"name": "new", "role": "viewer"})["person"]
    assert call("put", f"people/{person['id']}", {"role": "none"})["role"] == "none"
    assert call("post", "worker-tokens", {"name": "gpu"})["token"]
    call("post", "worker-tokens/revoke", {"name": "gpu"})
    assert [worker["name"] for worker in call("get", "workers")["items"]] == ["tester"]
    wheels = {"cpu": {"wheel_template": "/wheels/{sha}.whl", "pull_wheel_template": ""}}
    options = {"platform": "cpu", "posting": True, "wheels": wheels}
    assert call("put", "options", options).items() >= options.items()


def test_it_answers_in_english_whatever_the_browser_prefers(world, signed_in):
    viewer = signed_in(Role.VIEWER, headers={"Accept-Language": "zh-CN"})
    assert "cannot be" in viewer.get("/api/v1/tests?q=pir:x").json()["detail"]
    assert "There is no filter" not in viewer.get("/matrix/?q=nosuch:x").text
