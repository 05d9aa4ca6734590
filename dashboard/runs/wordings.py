"""What runs, schedules and checks store about runs and their results."""

from dashboard.runs.states import State
from runner.messages import CountedWording, Wording

# Titles of runs.
ALL_TESTS = Wording("runs.all_tests", "All registered tests")
AND_MORE = Wording("runs.and_more", "%(first)s and %(count)s more")
EXPLAIN = Wording("runs.explain", "Explain %(tests)s")
COLLECT_CHANGED = Wording("runs.collect_changed", "Collect the files that changed")
NIGHTLY = Wording("runs.nightly", "nightly")
ON_EACH_COMMIT = Wording("runs.on_each_commit", "on each new commit")
MATCHING = Wording("runs.matching", "matching “%(search)s”")
TIMES = Wording("runs.times", "%(count)s times")
# The catalog has these texts from the states' labels.
STATES = {state: Wording(f"runs.state.{state}", state.replace("_", " ")) for state in State.values}

# Why a run did not start.
NO_REGISTERED_TEST = Wording(
    "runs.no_registered_test", "No registered test exists at this commit. Name the tests to run."
)
NOTHING_TO_RUN = Wording("runs.nothing_to_run", "There is nothing to run at %(commit)s.")
NEEDS_SANDBOX = Wording(
    "runs.needs_sandbox",
    "%(commit)s may be a stranger's code, so it runs only in a sandbox, "
    "and this environment has none.",
)
TOO_MANY_FILES = Wording("runs.too_many_files", "A run can have at most %(limit)s files.")
TOO_MANY_REPEATS = Wording(
    "runs.too_many_repeats", "A run can have at most %(limit)s files, counting each repeat."
)
TOO_MANY_WAITING = Wording(
    "runs.too_many_waiting", "At most %(limit)s jobs can wait. Cancel a run, or try later."
)
NO_WORKER = Wording(
    "runs.no_worker", "No worker for this platform is online. `pirboard up` or `worker` starts one."
)
REFERENCE_OFFLINE = Wording(
    "runs.reference_offline",
    "No worker is online with Paddle %(version)s, which is pinned as the reference build.",
)
NO_SUCH_MODE = Wording("runs.no_such_mode", "There is no mode '%(name)s'. Choose from %(modes)s.")
LEFT_OUT = Wording("runs.left_out", "It leaves out what no longer names a test: %(names)s.")
NONE_LEFT = Wording("runs.none_left", "None of its names matches a test any more: %(names)s.")
KEPT = CountedWording(
    "runs.kept",
    "It ran only the files that its commits or its build can affect. "
    "%(count)s other file keeps its earlier results.",
    "It ran only the files that its commits or its build can affect. "
    "%(count)s other files keep their earlier results.",
)
MODES_REMOVED = Wording("runs.modes_removed", "Its modes have been removed.")
STILL_UNDER_WAY = Wording(
    "runs.still_under_way", "Run %(run)s is still under way. The next starts when it ends."
)
NO_WHEEL_ADDRESS = Wording(
    "runs.no_wheel_address", "No administrator has said where the wheels for %(platform)s are."
)
NO_RECENT_WHEEL = Wording(
    "runs.no_recent_wheel", "None of the last %(count)s commits has a wheel yet."
)
NO_NEWER_WHEEL = Wording("runs.no_newer_wheel", "The newer commits have no wheel yet.")

# What went wrong with a job.
WORKER_VANISHED = Wording("runs.worker_vanished", "Its worker stopped reporting.")
COMMAND_KILLED = Wording("runs.command_killed", "Its command was killed.")
UNCOMMITTED = Wording("runs.uncommitted", "It tested uncommitted edits to %(files)s.")
OVERLAID = Wording(
    "runs.overlaid",
    "Paddle was not rebuilt. The change since %(base)s to %(files)s was laid over a copy of "
    "Paddle %(version)s, and that is what was tested.",
)
SOURCE_NOT_TESTED = Wording(
    "runs.source_not_tested", "The changes to Paddle's source since %(base)s were not tested."
)
NETWORK_ON = Wording(
    "runs.network_on", "Tests ran with the network on, because their host cannot turn it off."
)

# How a tolerance changed.
GREW = Wording("runs.grew", "%(name)s grew %(factor)s times")
GREW_FROM_ZERO = Wording("runs.grew_from_zero", "%(name)s grew from 0 to %(new)s")
BOTH = Wording("runs.both", "%(first)s and %(second)s")

# Why a test is in its state.
FLAKY = Wording("runs.flaky", "It both passed and failed at this commit in this environment.")
THE_FAILURE = Wording("runs.the_failure", "The failure: %(cause)s")
EAGER_ONLY = Wording(
    "runs.eager_only",
    "It passes its assertions without asking for a program in any mode that was run.",
)
ORDER_DEPENDENT = Wording(
    "runs.order_dependent",
    "It fails when run alone, and passes in the state that earlier tests leave.",
)
PROVEN = CountedWording(
    "runs.proven",
    "Passes: %(mode)s was seen at work, and %(count)s assertion ran.",
    "Passes: %(mode)s was seen at work, and %(count)s assertions ran.",
)
UNCHECKED = Wording(
    "runs.unchecked", "Passes, and %(mode)s was seen at work, but nothing was asserted."
)
PROVES_NOTHING = Wording("runs.proves_nothing", "Passes, but proves nothing.")
RAN_OTHER_MODE = Wording("runs.ran_other_mode", "Passes, but it ran %(other)s, not %(mode)s.")
ASKED_IN_VAIN = Wording("runs.asked_in_vain", "Passes, but it asked for a program and none ran.")
NO_PROGRAM = Wording("runs.no_program", "Passes, but no program ran.")
NO_PROGRAM_OR_CHECK = Wording(
    "runs.no_program_or_check", "Passes, but no program ran and nothing was asserted."
)
FAILS = Wording("runs.fails", "Fails")
RAISES = Wording("runs.raises", "Raises an error")
CRASHES = Wording("runs.crashes", "Crashes")
TIMES_OUT = Wording("runs.times_out", "Times out")
SKIPPED = Wording("runs.skipped", "Skipped")
DOES_NOT_APPLY = Wording("runs.does_not_apply", "Does not apply")
CANNOT_RUN = Wording("runs.cannot_run", "This environment cannot run it")
WHEN_FORCED = Wording("runs.when_forced", "%(outcome)s when forced")
WITH_DETAIL = Wording("runs.with_detail", "%(outcome)s: %(detail)s")
WITHOUT_DETAIL = Wording("runs.without_detail", "%(outcome)s.")


def some_of(names: list[str], most: int = 3) -> str:
    first = ", ".join(names[:most])
    return AND_MORE(first=first, count=len(names) - most) if len(names) > most else first
