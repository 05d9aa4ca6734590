"""From a breaking commit to one message that names its PR, and on to recovery, unattended."""

from tests.e2e.deployment import api_client
from tests.support.inbox import Inbox
from tests.support.processes import PROGRAM_TESTS
from tests.support.system import eventually

FILE, HELPER = "test/test_scale.py", "test/helper.py"
SOURCE = "import helper\n" + PROGRAM_TESTS.partition("    def test_wrong")[0].replace(
    "doubled([1, 2])", "doubled([1, helper.X])"
)


def test_a_breaking_commit_is_found_told_and_seen_to_recover(pirboard, checkout):
    pirboard.env["no_proxy"] = "*"
    checkout.commit({FILE: SOURCE, HELPER: "X = 2"}, "Add a test (#100)")
    up = ["up", "--repo", checkout.folder, "--rev=main", "--port=0", "--jobs=1"]
    with Inbox() as inbox, pirboard.started(*up) as site:
        api = api_client(site.address, site.link)
        api.post("/addresses", json={"name": "team", "url": inbox.url}).raise_for_status()
        schedule = {"platform": "cpu", "trigger": "commit", "tests": [FILE], "modes": ["pir"]}
        api.post("/schedules", json=schedule).raise_for_status()

        def states():
            return api.get("/commits").json()["items"][0]["states"]["pir"]

        eventually(lambda: states() == {"migrated": 1}, pause=1)
        checkout.git("switch", "-qc", "pushed")  # so that the three commits arrive together
        checkout.commit({HELPER: "X = 2  # two"}, "Explain the helper (#101)")
        culprit = checkout.commit({HELPER: "X = 3"}, "Tidy the helper (#102)")
        checkout.commit({FILE: f"{SOURCE}# edited"}, "Edit the test (#103)")
        checkout.git("switch", "-qC", "main")

        eventually(lambda: inbox.naming("#102"))
        (regression,) = api.get("/regressions").json()["items"]
        assert regression["bisection"]["culprit"] == culprit
        checkout.commit({HELPER: "X = 2"}, "Revert the tidying (#104)")
        eventually(lambda: len(inbox.titles) >= 3)
        assert api.get("/regressions").json()["count"] == 0
        assert "Traceback" not in site.output
    assert inbox.titles == [
        "Regression 1: 1 test broke",
        "Regression 1: the culprit is found",
        "Regression 1 has recovered",
    ]
    assert [len(inbox.naming(f"#{pr}")) for pr in (101, 102, 103)] == [0, 1, 0]
