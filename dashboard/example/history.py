"""The example's commits. Files under commits/ are as they stood when first added."""

from dataclasses import dataclass

CONTROL_FLOW = "test/dygraph_to_static/test_control_flow.py"
SOFTMAX = "test/legacy_test/test_softmax_op.py"
LAYERS = "test/dygraph_to_static/test_layers.py"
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
    date: str
    adds: tuple[str, ...] = ()  # glob patterns
    moves: tuple[tuple[str, str], ...] = ()
    edits: tuple[Replacement, ...] = ()


COMMITS = (
    ExampleCommit(
        "Add the test harness and the first tests (#101)",
        "2025-01-06T10:00:00Z",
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
        "2025-01-13T10:00:00Z",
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
        "2025-01-20T10:00:00Z",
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
    ),
    ExampleCommit(
        "[PIR] Move the static API tests to PIR (#104)",
        "2025-01-27T10:00:00Z",
        adds=("test/legacy_test/test_*_api.py", "test/legacy_test/test_fused_op.py"),
        edits=(Replacement(LAYERS, "atol=1e-7", "atol=1e-5"),),
    ),
)
