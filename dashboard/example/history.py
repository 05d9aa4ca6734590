"""The example's commits. Files under commits/ are as they stood when first added."""

from dataclasses import dataclass

CONTROL_FLOW = "test/dygraph_to_static/test_control_flow.py"
SOFTMAX = "test/legacy_test/test_softmax_op.py"
LAYERS = "test/dygraph_to_static/test_layers.py"
ACTIVATIONS = "test/dygraph_to_static/test_activations.py"
# As in Paddle, a file waits here until it passes under PIR.
DEPRECATED_SOFTMAX = "test/deprecated/legacy_test/test_softmax_op.py"


@dataclass(frozen=True)
class Replacement:
    file: str
    old: str
    new: str


@dataclass(frozen=True)
class ExampleCommit:
    subject: str
    days: int  # after the first commit
    adds: tuple[str, ...] = ()  # glob patterns
    moves: tuple[tuple[str, str], ...] = ()
    edits: tuple[Replacement, ...] = ()
    is_run: bool = False  # by the demo, which leaves the others to a bisection


COMMITS = (
    ExampleCommit(
        "Add the test harness and the first tests (#101)",
        0,
        adds=(
            "tools/*",
            "paddle/common/*",
            "test/white_list/*",
            "test/*/CMakeLists.txt",
            "test/legacy_test/ir_guards.py",
            "test/legacy_test/op_test.py",
            "test/dygraph_to_static/dygraph_to_static_utils.py",
            CONTROL_FLOW,
            SOFTMAX,
        ),
        moves=((SOFTMAX, DEPRECATED_SOFTMAX),),
    ),
    ExampleCommit(
        "[Dy2St] Enable PIR for branches and loops (#102)",
        7,
        adds=(LAYERS,),
        edits=(
            *(
                Replacement(
                    CONTROL_FLOW, test, f"    @set_ir_mode(IrMode.LEGACY_IR | IrMode.PIR)\n{test}"
                )
                for test in ("    def test_branch(", "    def test_loop(")
            ),
            Replacement(
                CONTROL_FLOW,
                "assert_array_equal(static.numpy(), function(x).numpy())",
                "assert_allclose(static.numpy(), function(x).numpy(), rtol=1e-6)",
            ),
        ),
    ),
    ExampleCommit(
        "[PIR OpTest Fix No.1] Check softmax under PIR and prim (#103)",
        14,
        adds=("test/ir/translator/*.py",),
        moves=((DEPRECATED_SOFTMAX, SOFTMAX),),
        edits=(
            Replacement(SOFTMAX, "check_output(atol=1e-7)", "check_output(atol=0)"),
            Replacement(
                SOFTMAX, "check_output()", "check_output(check_pir=True, check_prim_pir=True)"
            ),
            Replacement(
                SOFTMAX, 'check_grad(["X"], "Out")', 'check_grad(["X"], "Out", check_pir=True)'
            ),
        ),
        is_run=True,
    ),
    ExampleCommit(
        "[PIR] Move the static API tests to PIR (#104)",
        21,
        adds=("test/legacy_test/test_*_api.py", "test/legacy_test/test_fused_op.py"),
        edits=(Replacement(LAYERS, "atol=1e-7", "atol=1e-5"),),
    ),
)


def under_prim(*tests: str) -> tuple[Replacement, ...]:
    heads = (f"    def test_{name}(self):\n" for name in tests)
    return tuple(
        Replacement(ACTIVATIONS, head, f"{head}        self.turn_prim_on()\n") for head in heads
    )


# The demo goes on from there: prim gains tests week by week, and #109 breaks one.
LATER_COMMITS = (
    ExampleCommit("[Dy2St] Test the activations (#105)", 28, adds=(ACTIVATIONS,), is_run=True),
    ExampleCommit(
        "[Prim] Check relu and silu (#106)", 35, edits=under_prim("relu", "silu"), is_run=True
    ),
    ExampleCommit(
        "[Prim] Check gelu and mean (#107)", 42, edits=under_prim("gelu", "mean"), is_run=True
    ),
    ExampleCommit("[Prim] Check softmax's shape (#108)", 45, edits=under_prim("softmax_shape")),
    ExampleCommit(
        "[Dy2St] Tighten softmax's tolerance (#109)",
        47,
        edits=(Replacement(ACTIVATIONS, "rtol=1e-5", "rtol=1e-9"),),
    ),
    ExampleCommit(
        "[Prim] Check leaky_relu (#110)", 49, edits=under_prim("leaky_relu"), is_run=True
    ),
)
# It gains a test, and hides the regression under a tolerance that a reviewer should see.
PULL_NUMBER = 111
PULL = ExampleCommit(
    "[Prim] Check hardswish, and get softmax to pass",
    49,
    edits=(*under_prim("hardswish"), Replacement(ACTIVATIONS, "rtol=1e-9", "rtol=1e-2")),
)
