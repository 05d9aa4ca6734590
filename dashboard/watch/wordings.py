"""What is stored about regressions and bisections, and what messages say."""

from runner.messages import CountedWording, Wording

# Why a commit is a suspect.
EDITS_FILE = Wording("watch.edits_file", "edits %(path)s")
EDITS_IMPORT = Wording("watch.edits_import", "edits %(path)s, which is imported")
EDITS_LAUNCH = Wording("watch.edits_launch", "edits %(path)s, which launches it")
EDITS_OPERATOR = Wording("watch.edits_operator", "edits the operator %(name)s in %(path)s")
EDITS_SOURCE = Wording("watch.edits_source", "edits Paddle's source")

# A bisection's steps.
STEP_TITLE = Wording("watch.step_title", "Bisection %(number)s of %(test)s")
NO_WHEEL = Wording("watch.no_wheel", "It has no wheel.")
NO_TEST = Wording("watch.no_test", "The test does not exist there.")

# Why a bisection did not start.
NOT_AN_ANCESTOR = Wording(
    "watch.not_an_ancestor", "The good commit %(good)s does not come before the bad one, %(bad)s."
)
TOO_MANY_COMMITS = Wording("watch.too_many_commits", "A bisection can span %(limit)s commits.")
SAME_COMMIT = Wording(
    "watch.same_commit",
    "It passed and failed at the same commit, so only the build differs: Paddle %(good)s and "
    "Paddle %(bad)s.",
)

# How a bisection ended.
FOUND = Wording(
    "watch.found", "It fails at %(bad)s and passes at the commit before, in every try of each."
)
FOUND_DIFF = Wording(
    "watch.found_diff",
    "Its diff is %(after)s at %(bad)s and %(before)s at the commit before. The limit held in "
    "every try of each.",
)
ONE_BUILD = Wording("watch.one_build", "Every commit ran with Paddle %(version)s.")
OVERLAID = Wording(
    "watch.overlaid", "Each commit's changes to Paddle's Python were laid over Paddle %(version)s."
)
OWN_WHEELS = Wording("watch.own_wheels", "Every commit ran with a wheel of its own source.")
HIDDEN = CountedWording(
    "watch.hidden",
    "It is good at %(good)s and bad at %(bad)s. The commit between them could not be tested.",
    "It is good at %(good)s and bad at %(bad)s. The %(count)s commits between them could not be "
    "tested.",
)
NOT_REBUILT = Wording(
    "watch.not_rebuilt",
    "It turns bad at %(bad)s, but that commit also changes Paddle's source, which was not rebuilt. "
    "Only its wheel can tell whether the commit or the old build is at fault.",
)
NEEDS_WHEELS = Wording(
    "watch.needs_wheels",
    "With one build the two ends are alike, so what differs is Paddle itself. Only wheels can "
    "tell which change to its source is at fault.",
)
FLAKY = Wording("watch.flaky", "It was both good and bad at %(commit)s, so no commit is blamed.")
END_UNTESTABLE = Wording("watch.end_untestable", "The end %(commit)s cannot be tested.")
GOOD_END_FAILS = Wording("watch.good_end_fails", "It is bad at the good end, %(commit)s, too.")
BAD_END_PASSES = Wording("watch.bad_end_passes", "It is good at the bad end, %(commit)s, too.")
CANCELLED = Wording("watch.cancelled", "It was cancelled.")
RECOVERED = Wording("watch.recovered", "Its regression closed first.")
ABANDONED = Wording("watch.abandoned", "Its command ended.")

# Messages.
TEST_TITLE = Wording("watch.test_title", "A test message")
TEST_LINE = Wording("watch.test_line", "This address works.")
OPENED = CountedWording(
    "watch.opened",
    "Regression %(number)s: %(count)s test broke",
    "Regression %(number)s: %(count)s tests broke",
)
HAS_CULPRIT = Wording("watch.has_culprit", "Regression %(number)s: the culprit is found")
HAS_NO_CULPRIT = Wording("watch.has_no_culprit", "Regression %(number)s: no one commit is blamed")
HAS_RECOVERED = Wording("watch.has_recovered", "Regression %(number)s has recovered")
HAS_CLOSED = Wording("watch.has_closed", "Regression %(number)s has closed without recovering")
NOT_FIXED = Wording(
    "watch.not_fixed",
    "Migrated again: %(fixed)s of %(total)s. The rest no longer run, or no longer prove the mode.",
)
SEEN_IN = Wording("watch.seen_in", "Seen to break there: %(blamed)s of its %(tests)s tests.")
FOLLOWED = Wording("watch.followed", "Bisected: %(test)s")
CAUSE = Wording("watch.cause", "Cause: %(cause)s")
WHERE = Wording("watch.where", "In %(modes)s on %(platform)s")
OWNER = Wording("watch.owner", "Owner: %(owner)s")
MORE = Wording("watch.more", "and %(count)s more")
ENDS = Wording(
    "watch.ends",
    "Last good at %(good)s with Paddle %(good_build)s, first bad at %(bad)s with %(bad_build)s.",
)
SCHEDULE_STUCK = Wording("watch.schedule_stuck", "A schedule cannot run")
WEEK_TITLE = Wording("watch.week_title", "The last 7 days")
WEEK_MODE = Wording(
    "watch.week_mode",
    "%(mode)s: %(migrated)s of %(total)s migrated (+%(gained)s, −%(lost)s), %(broken)s broken",
)
WEEK_IDLE = Wording(
    "watch.week_idle", "%(mode)s: %(migrated)s of %(total)s migrated, and not run this week"
)
WEEK_REGRESSIONS = Wording(
    "watch.week_regressions", "Regressions: %(opened)s new, %(closed)s closed, %(open)s still open"
)
