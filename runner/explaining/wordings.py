"""What an explanation could not tell, or left out."""

from runner.messages import Wording

CANNOT_RUN = Wording("explain.cannot_run", "It does not run in %(mode)s: %(why)s")
NOTHING_DECOMPOSED = Wording(
    "explain.nothing_decomposed",
    "It ran no program that prim decomposes and that can be run again.",
)
REPLAY_DIED = Wording(
    "explain.replay_died", "Paddle crashed or ran out of time when its programs were run again."
)
TEST_DIED = Wording("explain.test_died", "The test crashed or ran out of time.")
REPLAY_FAILED = Wording("explain.replay_failed", "A program could not be run again: %(cause)s")
RULE_RAISES = Wording("explain.rule_raises", "Decomposing %(operator)s raises: %(cause)s")
NOT_REPRODUCED = Wording(
    "explain.not_reproduced",
    "The test differs between the two modes, but the programs that were run again do not.",
)
ONLY_SOME = Wording("explain.only_some", "Only some of its programs' calls were run again.")
ONLY_TOGETHER = Wording("explain.only_together", "No one kind of operator gives the diff alone.")
ROUNDED_AWAY = Wording("explain.rounded_away", "That diff does not reach the program's outputs.")
BY_LINE = Wording(
    "explain.by_line",
    "The two IRs have other operators, so values are paired by line. The operator is the last of "
    "that line's call, and no share of the diff is measured.",
)
NOTHING_PAIRED = Wording(
    "explain.nothing_paired",
    "No value could be paired by line. That needs a static program or AST in one mode of each IR.",
)
INPUTS_DIFFER = Wording(
    "explain.inputs_differ", "The first program that differs gets other inputs or parameters."
)
OWN_MODE = Wording("explain.own_mode", "No operator can be named for a mode of your own.")
PRIM_ALONE = Wording("explain.prim_alone", "prim alone already gives this diff, without CINN.")
NOT_PRIM_ALONE = Wording(
    "explain.not_prim_alone",
    "prim alone does not give this diff, so CINN adds to it. Its kernels cannot be taken apart "
    "here: try Paddle's FLAGS_enable_cinn_accuracy_check.",
)
NO_VALUES = Wording("explain.no_values", "It computed no values that can be compared.")
UNREPEATABLE = Wording("explain.unrepeatable", "It does not compute the same twice in one mode.")
