"""What the runner, its probe and the worker say in text that the dashboard stores."""

from runner.messages import Wording

# The probe cannot import this file, and names these by their codes.
Wording("probe.nothing_to_decompose", "The prim stage ran and found no operator to decompose.")
Wording("probe.nothing_to_compile", "The cinn stage ran and found nothing to compile.")
Wording(
    "probe.error_caught", "A program raised an error, and the test caught it without asserting it."
)
Wording("probe.check_swallowed", "A check's failure is caught, and goes no further.")
Wording("probe.check_in_thread", "A check is made in a thread, where it cannot fail the test.")
Wording("probe.check_of_itself", "A check compares a value with itself.")
Wording("probe.check_of_nothing", "A check compares no elements, so it passes against anything.")
Wording("probe.value_as_message", "assertTrue takes the wanted value for its message.")
Wording("probe.check_constant", "A check is of something that is always true.")
Wording("probe.empty_program", "The program that to_static ran was empty.")
Wording("probe.expected_failure", "It is marked as an expected failure, and it failed.")
Wording("probe.variant_not_run", "The harness does not run %(variant)s in this mode.")
Wording("probe.no_such_check", "OpTest.%(check)s has no %(mode)s check at this commit.")
Wording(
    "probe.no_prim_op_type",
    "The test sets no prim_op_type, so its operator has no decomposition to check.",
)
Wording("probe.primitive", "The operator is a primitive: only its gradient is decomposed.")
Wording("probe.waived", "Upstream waives the comparison (pir_op_test_no_check_list).")
Wording("probe.flags_changed", "No program ran with the mode's value of %(names)s.")
Wording(
    "probe.flags_were_set",
    "Its flags were set while a program ran. Whether they had any effect was not seen.",
)
Wording("probe.only_translates", "A translator test only translates an old program.")

BUILT_WITHOUT_CINN = Wording("built_without_cinn", "Paddle %(version)s was built without CINN.")
CINN_NEEDS_GPU = Wording("cinn_needs_gpu", "CINN needs a GPU, and none is in use.")
NO_SUCH_FLAG = Wording("no_such_flag", "Paddle %(version)s has no flag %(names)s.")
CINN_TEST = Wording("cinn_test", "It is a test of CINN, so no other mode applies to it.")
MODE_FAILED_SELF_CHECK = Wording(
    "mode_failed_self_check", "The self-check could not run this mode: %(why)s"
)
VARIANT_FAILED_SELF_CHECK = Wording(
    "variant_failed_self_check", "The self-check could not run %(variant)s in this mode: %(why)s"
)
NO_BUBBLEWRAP = Wording("no_bubblewrap", "It needs Linux with bubblewrap installed.")
APPARMOR_REFUSES = Wording(
    "apparmor_refuses",
    "AppArmor restricts user namespaces on this host, as Ubuntu does from 24.04 (%(cause)s). "
    "Give bwrap a profile with the rule 'userns,', or run this on the host, outside any container: "
    "sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0",
)
NO_CARD_IN_SANDBOX = Wording("no_card_in_sandbox", "Paddle cannot use the card inside it.")

NEEDS_SEVERAL_CARDS = Wording(
    "needs_several_cards", "It needs several cards, and a job gets at most one."
)
MAY_NEED_ALL_CARDS = Wording(
    "may_need_all_cards",
    "It failed, but upstream gives it all the cards of a host, and it may need them.",
)
TIMED_OUT = Wording("timed_out", "It was stopped after %(seconds)s s.")
OVER_MEMORY_CAP = Wording(
    "over_memory_cap", "It passed the cap of %(megabytes)s MB of memory, and was stopped."
)
OVER_DISK_CAP = Wording(
    "over_disk_cap", "It passed the cap of %(megabytes)s MB of disk, and was stopped."
)
OTHER_BUILDS = Wording("other_builds", "Upstream runs this file only on another kind of build.")
SCRIPT_RUNS_NO_TESTS = Wording(
    "script_runs_no_tests",
    "Upstream runs this file as a script, which never starts its tests. So all modes are forced.",
)
NEVER_COLLECTED = Wording(
    "never_collected",
    "unittest never collects these test functions, so they are never run: %(names)s.",
)

OTHER_GUARDS = Wording(
    "other_guards",
    "This commit and Paddle %(version)s do not match: only one has paddle.pir_utils' %(names)s.",
)
MISSING_IMPORT = Wording(
    "missing_import",
    "This commit and Paddle %(version)s do not match: a test imports something that this build "
    "lacks.",
)
MISMATCH_ADVICE = Wording(
    "mismatch_advice", "Results may say more about that than about the tests."
)

ENVIRONMENT_CHANGED = Wording(
    "environment_changed", "Its Paddle or its device has changed since the worker started."
)
RESTART_IT = Wording("restart_worker", "Restart it.")
DISK_FULL = Wording("disk_full", "The worker's disk is full.")
LOW_ON_DISK = Wording("low_on_disk", "Less than %(megabytes)s MB of disk is free in %(folder)s.")
JOBS_ALL_FAILED = Wording("jobs_all_failed", "Its last jobs all failed: %(error)s")

NOT_IMPORTED = Wording("runner.not_imported", "%(file)s does not import: %(cause)s")
NO_SUCH_TEST = Wording("runner.no_such_test", "%(file)s has no test '%(name)s'.")
