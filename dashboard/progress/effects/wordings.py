"""What a finding says. A check stores it."""

from runner.messages import Wording

FILE_FAILS_TO_IMPORT = Wording(
    "finding.file_fails_to_import", "Its file fails to import: %(cause)s"
)
GONE = Wording("finding.gone", "The test is gone.")
NEWLY_ENABLES = Wording("finding.newly_enables", "It newly enables this mode.")
FLAKY_AT_BASE = Wording("finding.flaky_at_base", "It is flaky at the base. Now: %(head)s")
NO_HEAD_RESULT = Wording("finding.no_head_result", "The head has no result.")
NO_BASELINE = Wording(
    "finding.no_baseline", "There is no baseline. At the base: %(base)s Now: %(head)s"
)
MODE_DROPPED = Wording("finding.mode_dropped", "It no longer enables this mode.")
VARIANTS_DROPPED = Wording(
    "finding.variants_dropped", "It no longer enables this mode under %(variants)s."
)
RUNS_ONCE = Wording(
    "finding.runs_once", "It ran under each of %(variants)s, and now runs under only one."
)
NO_ASSERTIONS = Wording("finding.no_assertions", "It no longer asserts anything.")
RESCUED = Wording("finding.rescued", "It passes only because %(growth)s.")
NEEDLESS_GROWTH = Wording("finding.needless_growth", "%(growth)s, which it did not need to pass.")
TOLERANCE_GREW = Wording("finding.tolerance_grew", "A written tolerance grew: %(edit)s.")
NOT_BLAMED = Wording(
    "merge.not_blamed",
    "The builds may differ by more than this change, so it may not be the cause.",
)
NO_LONGER_CHECKS_VALUES = Wording(
    "finding.no_longer_checks_values", "Wrong numbers from this mode would no longer fail it."
)

# A check or a program that was lost. `code` is its statement, and `place` its file and line.
STEP_GONE = Wording("loss.gone", "This is gone: %(code)s (%(place)s at the base).")
NO_LONGER_RUNS = Wording("loss.no_longer_runs", "This does not run now: %(code)s (%(place)s).")
ON_OTHER_IR = Wording("loss.other_ir", "This now runs on the other IR: %(code)s (%(place)s).")
ERROR_CAUGHT = Wording("loss.error_caught", "An error of this is now caught: %(code)s (%(place)s).")
SWALLOWED = Wording("loss.swallowed", "A failure of this is now ignored: %(code)s (%(place)s).")
CANNOT_FAIL = Wording("loss.cannot_fail", "This cannot fail now: %(code)s (%(place)s).")
EMPTIED = Wording("loss.emptied", "This now compares no values: %(code)s (%(place)s).")
FEWER_CASES = Wording("loss.fewer_cases", "This now runs for fewer cases: %(code)s (%(place)s).")
VALUES_DROPPED = Wording(
    "loss.values_dropped",
    "A check that compares no values has replaced this: %(code)s (%(place)s at the base).",
)
FEWER_VALUES = Wording(
    "loss.fewer_values",
    "This failed on %(old)s values, and now compares %(new)s: %(code)s (%(place)s).",
)
NAMES_LEFT_OUT = Wording(
    "loss.names_left_out", "This now leaves out %(names)s: %(code)s (%(place)s)."
)
WIDER_BOUND = Wording(
    "loss.wider_bound", "This allows %(new)s, where %(old)s was allowed: %(code)s (%(place)s)."
)
FEWER_SUBTESTS = Wording("loss.fewer_subtests", "It ran %(old)s subtests, and now runs %(new)s.")
TOO_DEEP = Wording("loss.too_deep", "Its source is nested too deeply to be read for lost checks.")
MORE_LOSSES = Wording("loss.more", "And %(number)s more.")
