import pytest

from tests.support.community import CAUSE, HOSTILE


def found(client, q):
    return {row.test.case for row in client.get("/search/", {"q": q}).context["rows"]}


def test_words_and_filters_find_their_tests(community, maintainer):
    expected = {
        "TEST_X": {"test_x"},
        "test/unit/test_a.py::TestA::test_r": {"test_r"},
        "pir:blocked": {HOSTILE, "test_odd"},
        "PIR：Blocked  legacy:migrated": {"test_odd"},
        "pir:blocked -dir:odd": {HOSTILE},
        "pir:ready,broken dir:test/unit/": {"test_r", "test_y"},
        "dir:uni": set(),
        'error:"NO grad_name" -is:blocked': {"test_y"},
        "#2": {"test_x"},
        "https://github.com/PaddlePaddle/Paddle/pull/2/files": {"test_x"},
        "is:broke": {"test_y"},
        "is:gained": {"test_x"},
        "is:behind": set(),
        f"campaign:{community.campaign.id} legacy:migrated": {"test_odd"},
        "%": set(),
    }
    assert {q: found(maintainer, q) for q in expected} == expected
    for language in ("en", "zh-hans"):
        maintainer.post("/language/", {"language": language})
        assert found(maintainer, "pir：损坏") == found(maintainer, "pir:broken") == {"test_y"}


def test_words_also_find_errors_and_pull_requests(community, maintainer):
    ((cause, tests, query),) = maintainer.get("/search/?q=ValueError: no grad_name").context[
        "causes"
    ]
    assert (cause, tests, len(found(maintainer, query))) == (CAUSE, 3, 3)
    assert [step.pr for step in maintainer.get("/search/?q=enable").context["steps"]] == [2]
    assert [pull.number for pull in maintainer.get("/search/?q=9").context["pulls"]] == [9]


@pytest.mark.parametrize(
    ("q", "words"),
    [
        ("pir:blokced", "Did you mean “blocked”?"),
        ("pri:blocked", "taken as text. Did you mean “prim”?"),
        ("author:me", "Choose from legacy, pt, pir"),
        ("dir:", "needs a value"),
        ("pr:99999999999999999999", "needs a number"),
        ("a " * 41, "at most 40 words"),
        ("\0", "Null characters"),
    ],
)
def test_a_wrong_search_says_what_would_be_right(world, maintainer, q, words):
    assert words in maintainer.get("/search/", {"q": q}).text
