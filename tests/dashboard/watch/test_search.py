import math

from hypothesis import given, settings
from hypothesis import strategies as st

from dashboard.watch.bisection.search import Mark, UntestableRange, narrow

GOOD, BAD, OTHER, UNTESTABLE = Mark.GOOD, Mark.BAD, Mark.OTHER_FAILURE, Mark.UNTESTABLE


def search(truth):
    marks = {0: truth[0], len(truth) - 1: truth[-1]}
    while not isinstance(move := narrow(marks), UntestableRange):
        assert move not in marks
        marks[move] = truth[move]
    return move, len(marks)


@settings(derandomize=True, database=None, deadline=None)
@given(st.integers(1, 60), st.integers(1, 60), st.sets(st.integers(1, 118)))
def test_it_ends_at_the_nearest_testable_commits_around_the_culprit(good, bad, untestable):
    truth = [GOOD] * good + [BAD] * bad
    hidden = untestable - {len(truth) - 1}
    truth = [UNTESTABLE if at in hidden else mark for at, mark in enumerate(truth)]
    gap, tested = search(truth)
    assert gap == (max(at for at, mark in enumerate(truth) if mark == GOOD), truth.index(BAD))
    assert hidden or tested <= 2 + math.ceil(math.log2(len(truth)))


def test_three_untestable_commits_in_the_middle_cost_little():
    for culprit in [*range(1, 15), *range(19, 33)]:
        truth = [UNTESTABLE if 15 <= n <= 17 else BAD if n >= culprit else GOOD for n in range(33)]
        gap, tested = search(truth)
        assert (gap.bad, tested <= 11) == (culprit, True)


def test_a_failure_that_came_and_went_is_not_blamed_but_one_that_changed_its_cause_is():
    assert search([GOOD] * 3 + [OTHER] * 20 + [GOOD] + [BAD] * 8)[0] == (23, 24)
    assert search([GOOD] * 3 + [OTHER] * 21 + [BAD] * 8)[0] == (2, 3)


def test_giving_up_keeps_every_untested_commit_in_the_range():
    assert narrow({0: GOOD, 4: UNTESTABLE, 6: OTHER, 9: BAD}, may_skip_more=False) == (0, 9)
