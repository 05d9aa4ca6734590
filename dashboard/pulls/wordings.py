"""What a check says in text that is stored."""

from runner.messages import CountedWording, Wording

# A verdict's sentence. `number` is `count` with its thousands separated.
NEWLY_FAIL = CountedWording(
    "check.newly_fail",
    "%(number)s test newly fails in an enabled mode (%(modes)s).",
    "%(number)s tests newly fail in an enabled mode (%(modes)s).",
)
STOPS_IMPORTING = CountedWording(
    "check.stops_importing", "%(number)s file fails to import.", "%(number)s files fail to import."
)
EFFECT_UNKNOWN = CountedWording(
    "check.effect_unknown",
    "What it does to %(number)s test is not known.",
    "What it does to %(number)s tests is not known.",
)
WEAKER = Wording("check.weaker", "Checking got weaker: %(parts)s.")
OTHER_WEAKENING = Wording("check.other_weakening", "a tolerance or a mode changed")
TESTS_REMOVED = CountedWording(
    "check.tests_removed", "%(number)s test removed", "%(number)s tests removed"
)
TESTS_SKIPPED = CountedWording(
    "check.tests_skipped", "%(number)s test now skipped", "%(number)s tests now skipped"
)
TESTS_OPTED_OUT = CountedWording(
    "check.tests_opted_out",
    "%(number)s test opted out of a mode",
    "%(number)s tests opted out of a mode",
)
TESTS_UNCHECKED = CountedWording(
    "check.tests_unchecked",
    "%(number)s test with assertions gone",
    "%(number)s tests with assertions gone",
)
TESTS_LOOSENED = CountedWording(
    "check.tests_loosened", "%(number)s test loosened", "%(number)s tests loosened"
)
NONE_AFFECTED = Wording("check.none_affected", "No test is affected.")
ONLY_COMMENTS = Wording("check.only_comments", "Only comments, docstrings or layout changed.")
NO_NEW_FAILURE = CountedWording(
    "check.no_new_failure",
    "No new failure in an enabled mode, in %(number)s test.",
    "No new failure in an enabled mode, in %(number)s tests.",
)
NO_NEW_FAILURE_WITH_NEWS = CountedWording(
    "check.no_new_failure_with_news",
    "No new failure in an enabled mode, in %(number)s test: %(parts)s.",
    "No new failure in an enabled mode, in %(number)s tests: %(parts)s.",
)
ENABLED = Wording("check.enabled", "%(number)s enabled")
ENABLED_UNPROVEN = Wording(
    "check.enabled_unproven", "%(number)s enabled (%(unproven)s without proof)"
)
FIXED = Wording("check.fixed", "%(number)s fixed")
ADDED = Wording("check.added", "%(number)s added")
STILL_FAILING = Wording("check.still_failing", "%(number)s still failing")
NEWLY_BLOCKED = Wording("check.newly_blocked", "%(number)s newly blocked in a forced mode")

# What was not tested.
SOURCE_UNTESTED = Wording("gap.source_untested", "Source changes were not tested.")
BASE_UNBUILT = Wording("gap.base_unbuilt", "The base did not run on a build of its own source.")
NONE_PICKED = Wording("gap.none_picked", "No test was picked for the source changes.")
FILES_UNKNOWN = Wording("gap.files_unknown", "The tests of some files are not known.")
MODE_UNAVAILABLE = Wording(
    "gap.mode_unavailable", "Tests that enable %(mode)s cannot run in it here."
)
EDITED_DO_NOT_RUN = Wording("gap.edited_do_not_run", "Tests that it adds or edits do not run here.")
LEFT_OUT = Wording("gap.left_out", "Files that it affects were left out.")
NATIVE_TESTS = Wording("gap.native_tests", "C++ tests are not run.")
NONE_RUNS = Wording("gap.none_runs", "None of the affected tests runs here.")
NAMES_UNMATCHED = Wording("gap.names_unmatched", "Some of the added names match no test.")
FILE_AND_CAUSE = Wording("gap.file_and_cause", "%(path)s (%(cause)s)")
AND_MORE = Wording("gap.and_more", "%(names)s and %(number)s more")

# What would complete a check.
GIVE_WHEELS = Wording(
    "remedy.give_wheels",
    "Give it wheels built from the base and the head: --base-wheel and --head-wheel, "
    "or their address under Admin → Checks.",
)
NAME_MERGED_BASE = Wording(
    "remedy.name_merged_base",
    "Name the commit that CI merged into the wheel, on the check's page or with --merged-base.",
)
ADD_TESTS = Wording("remedy.add_tests", "Add the tests that exercise the changed source.")
CORRECT_NAMES = Wording("remedy.correct_names", "Run it again with those names corrected.")
RUN_THE_REST = Wording("remedy.run_the_rest", "Run it without --only.")
RUN_NATIVE = Wording(
    "remedy.run_native", "Run the C++ tests with ctest, and then accept this verdict."
)
USE_BUILD_WITH_MODE = Wording(
    "remedy.use_build_with_mode", "Check it on a platform that can run %(mode)s."
)
USE_OTHER_PLATFORM = Wording(
    "remedy.use_other_platform", "Check it on a platform where those tests run, such as a GPU."
)
MAKE_IT_IMPORT = Wording(
    "remedy.make_it_import",
    "Check it on a worker and a build of Paddle where the files import at the base.",
)
RUN_AGAIN = Wording("remedy.run_again", "Run it again, to get the results that are missing.")
STEADY_THE_TEST = Wording(
    "remedy.steady_the_test",
    "Make the flaky tests steady, in this change or on its base. A re-run does not clear them.",
)

# Why a verdict cannot be accepted.
ACCEPT_ONLY_LATEST = Wording(
    "accept.only_latest", "Only the latest check of the latest push can be accepted."
)
NOT_ACCEPTABLE = Wording(
    "accept.not_acceptable", "Only a verdict of needs review or incomplete can be accepted."
)
ACCEPT_NEEDS_REASON = Wording("accept.needs_reason", "Accepting needs a reason.")
ACCEPT_NEEDS_COMMIT = Wording(
    "accept.needs_commit", "Accepting needs 12 or more digits of the latest commit."
)
ACCEPT_TOO_EARLY = Wording("accept.too_early", "It was written before there was this verdict.")
COMMENT_NOT_ACCEPTED = Wording("accept.comment_refused", "A comment accepted nothing. %(why)s")

# A finding's detail.
FAILS_TO_IMPORT = Wording("finding.fails_to_import", "It fails to import: %(cause)s")
SOME_ERROR = Wording("finding.some_error", "an error")
MODULE_SKIPPED = Wording("finding.module_skipped", "Its whole file now skips itself.")
UNREGISTERED = Wording("finding.unregistered", "CMake no longer registers its file.")
NOT_RUN = Wording("finding.not_run", "It was not run.")
JOB_LOST = Wording("finding.job_lost", "Its job was lost.")
JOB_CANCELLED = Wording("finding.job_cancelled", "Its job was cancelled.")
TOLERANCE_EDIT = Wording("finding.tolerance_edit", "%(parameter)s %(old)s → %(new)s")
EXACT = Wording("finding.exact", "exact")

# Why a file was picked.
FILE_ADDED = Wording("pick.added", "added")
FILE_EDITED = Wording("pick.edited", "edited")
FILE_DELETED = Wording("pick.deleted", "deleted")
FILE_MOVED = Wording("pick.moved", "moved from %(path)s")
ASKED_FOR = Wording("pick.asked_for", "asked for")
IMPORTS = Wording("pick.imports", "imports %(path)s")
IMPORTS_THROUGH = Wording("pick.imports_through", "imports %(path)s, through %(module)s")
OWN_ENTRY = Wording("pick.own_entry", "its entry in %(path)s changed")
OPERATOR_ENTRY = Wording("pick.operator_entry", "tests an operator whose entry in %(path)s changed")
IN_CMAKE = Wording("pick.in_cmake", "named in a changed line of %(path)s")
OTHER_MODE = Wording("pick.other_mode", "it is launched in another mode")
READS = Wording("pick.reads", "names %(path)s")
RUNS_OPERATOR = Wording("pick.runs_operator", "runs %(name)s, whose source changed in %(path)s")
OPERATOR_SOURCE = Wording(
    "pick.operator_source", "tests %(name)s, whose source changed in %(path)s"
)

# The titles of a check's runs.
HEAD_RUN = Wording("check.head_run", "The head of %(change)s")
BASE_RUN = Wording("check.base_run", "The base of %(change)s")

# Why a check cannot be made.
NO_SUCH_PULL = Wording(
    "check.no_such_pull", "Neither the repository nor its origin has a pull request %(n)s."
)
OTHER_REPOSITORY = Wording(
    "check.other_repository", "That is a pull request of %(theirs)s, and this site is for %(ours)s."
)
NO_SUCH_TEST = Wording("check.no_such_test", "%(path)s has no test '%(test)s'.")
UNRELATED = Wording("check.unrelated", "%(base)s and %(head)s share no commit in this copy.")
ALREADY_MERGED = Wording(
    "check.already_merged", "%(head)s is already part of %(base)s, so there is nothing to check."
)
TOO_MANY_FILES = Wording("check.too_many_files", "A check can have at most %(n)s files.")
NOT_FETCHED = Wording("check.not_fetched", "Commit %(sha)s cannot be fetched yet.")
CANNOT_FETCH = Wording("check.cannot_fetch", "Cannot fetch %(ref)s: %(cause)s")
NOT_A_BRANCH = Wording("check.not_a_branch", "'%(name)s' is not a branch's name.")
NOT_LATEST = Wording("check.not_latest", "Only the latest push can be run again.")

# Trouble with GitHub.
ANSWERED = Wording("github.answered", "GitHub answered %(status)s to %(method)s %(path)s.")
GITHUB_SAYS = Wording("github.says", 'It says: "%(text)s"')
UNREACHABLE = Wording("github.unreachable", "Cannot reach GitHub: %(cause)s")
OTHER_HOST = Wording(
    "github.other_host", "GitHub pointed to another host, which is not given the token."
)
NOT_JSON = Wording("github.not_json", "GitHub's answer is not JSON.")
UNUSABLE = Wording("github.unusable", "GitHub's answer has no usable '%(field)s'.")
TOO_MANY_PAGES = Wording("github.too_many_pages", "GitHub's list has more than %(pages)s pages.")
RATE_LIMITED = Wording("github.rate_limited", "GitHub's rate limit holds until %(time)s UTC.")
WRITES_LIMITED = Wording(
    "github.writes_limited", "GitHub's rate limit holds posting back until %(time)s UTC."
)
STATUS_NEEDS = Wording(
    "github.status_needs",
    "No status is posted. The token needs push access, with 'Commit statuses: write' "
    "or the scope repo:status.",
)
COMMENT_NEEDS = Wording(
    "github.comment_needs",
    "No comment is posted. The token needs 'Pull requests: write' or the scope public_repo.",
)
PERMISSION_NEEDS = Wording(
    "github.permission_needs",
    "Commands in comments are kept, but wait. To ask who may give them, the token needs "
    "push access to the repository.",
)
UNEXPECTED = Wording(
    "github.unexpected", "pirboard itself failed with %(kind)s. The scheduler's log has more."
)

# A wheel that CI built from a merge.
MERGE_UNKNOWN = Wording(
    "merge.unknown",
    "The wheel may also hold other people's commits, so its baseline is not known.",
)
WHEEL_VERIFIED = Wording(
    "merge.wheel_verified",
    "The wheel says it was built from %(commit)s, which is this change merged into %(base)s.",
)
WHEEL_STATED = Wording(
    "merge.wheel_stated",
    "The wheel says it was built from %(commit)s, which could not be verified. "
    "That it merges %(base)s was stated by a person.",
)
WHEEL_UNKNOWN = Wording(
    "merge.wheel_unknown",
    "The wheel says it was built from %(commit)s, which could not be verified.",
)
NOTHING_TO_STATE = Wording(
    "merge.nothing_to_state",
    "The merged commit is needed only for a wheel that cannot be verified.",
)
NOT_ON_BASE_BRANCH = Wording(
    "merge.not_on_base_branch", "%(sha)s is not on the base branch, at or after the merge base."
)
CANNOT_MERGE = Wording("merge.cannot_merge", "Cannot merge %(head)s into %(base)s: %(cause)s")
CONFLICT = Wording("merge.conflict", "they conflict")
