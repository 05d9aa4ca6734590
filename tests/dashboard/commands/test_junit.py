from xml.etree import ElementTree

from dashboard.commands.output import junit
from dashboard.progress.activity.run_summary import RunSummary
from tests.support.world import collection, result


def written(job):
    return ElementTree.fromstring(junit.document(RunSummary.of(job.run)))


def test_only_a_proven_pass_passes_and_only_a_broken_test_fails(world):
    root = written(
        world.run(
            result("test_a"),
            result("test_b", "fail", cause="<&>\x1b", traceback="one\x08\ntwo"),
            result("test_c", "fail", enabled=False),
            result("test_d", proof="unexercised"),
        )
    )
    assert root.attrib == {
        "name": "pirboard",
        "tests": "4",
        "failures": "1",
        "errors": "0",
        "skipped": "2",
    }
    assert {
        case.get("name"): [end.get("type") for end in case] for case in root.iter("testcase")
    } == {
        "test_a[pir]": [],
        "test_b[pir]": ["broken"],
        "test_c[pir]": ["blocked"],
        "test_d[pir]": ["unproven"],
    }
    assert root.find(".//failure").text == "one\\x08\ntwo"


def test_a_file_that_fails_to_import_is_an_error(world):
    root = written(world.run(collection(status="import_error", cause="No module named gym")))
    assert root.find(".//error").get("message") == "No module named gym"
