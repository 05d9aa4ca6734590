import pytest

from dashboard.history.subjects import CommitSubject, series_key


@pytest.mark.parametrize(
    ("subject", "pr", "series"),
    [
        ("Fix a bug (#12)", 12, []),
        ("Follow up #9 (#10)(#12) ", 12, []),
        ("全角（#１２）", 12, []),
        ("Merge pull request #12 from someone/branch", 12, []),
        ("See #12 for why", None, []),
        ("Too long to be one (#12345678901234567890)", None, []),
        (" [Dy2St][PIR] Enable - Part 2 (#1)", 1, ["Dy2St", "PIR"]),
        ("【PIR OpTest Fix No.39】 fix (#1)", 1, ["PIR OpTest Fix"]),
        ("【PIR API adaptor No.3、4-6】[pir api adaptor] x", None, ["pir api adaptor"]),
        ("【Hackathon 5th No.7】[Typing][A-12] x", None, ["Hackathon 5th", "Typing"]),
        ("[Note on norms 3] x [not a tag]", None, ["Note on norms"]),
    ],
)
def test_number_and_series(subject, pr, series):
    parsed = CommitSubject.parse(subject)
    assert (parsed.pr, parsed.series, parsed.is_revert) == (pr, series, False)


@pytest.mark.parametrize(
    ("subject", "pr", "reverts"),
    [
        ('Revert "[PIR] Enable (#5)" (#6)', 6, 5),
        ('Revert "Revert "Enable (#5)" (#6)" (#7)', 7, 6),
        ('Revert "Enable (#5)"', None, 5),
        ("[PIR] revert pr5 (#6)", 6, 5),
        ("revert the change (#6)", 6, None),
    ],
)
def test_reverts(subject, pr, reverts):
    parsed = CommitSubject.parse(subject)
    assert (parsed.is_revert, parsed.pr, parsed.reverts) == (True, pr, reverts)


def test_spellings_of_a_tag_are_one_series():
    assert len({series_key(typed) for typed in ("Dy2St", "[dy2st]", "【DY2ST】", " Dy2 St")}) == 1
