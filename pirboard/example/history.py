"""The example's commits. Files under commits/ are as they stood when first added."""

from dataclasses import dataclass

CONTROL_FLOW = "test/dygraph_to_static/test_control_flow.py"
SOFTMAX = "test/legacy_test/test_softmax_op.py"


@dataclass(frozen=True)
class Edit:
    file: str
    old: str
    new: str


@dataclass(frozen=True)
class Commit:
    subject: str
    date: str
    adds: tuple[str, ...] = ()  # glob patterns
    edits: tuple[Edit, ...] = ()


COMMITS = (
    Commit(
        "Add the test harness and the first tests (#101)",
        "2025-01-06T10:00:00Z",
        adds=(
            "tools/*",
            "test/white_list/*",
            "test/*/CMakeLists.txt",
            "test/legacy_test/ir_guards.py",
            "test/legacy_test/op_test.py",
            "test/dygraph_to_static/dygraph_to_static_utils.py",
            CONTROL_FLOW,
            SOFTMAX,
        ),
    ),
    Commit(
        "[Dy2St] Enable PIR for branches and loops (#102)",
        "2025-01-13T10:00:00Z",
        adds=("test/dygraph_to_static/test_layers.py",),
        edits=tuple(
            Edit(CONTROL_FLOW, method, f"    @set_ir_mode(IrMode.LEGACY_IR | IrMode.PIR)\n{method}")
            for method in ("    def test_branch(", "    def test_loop(")
        ),
    ),
    Commit(
        "[PIR OpTest Fix No.1] Check softmax under PIR and prim (#103)",
        "2025-01-20T10:00:00Z",
        adds=("test/ir/translator/*.py",),
        edits=(
            Edit(SOFTMAX, "check_output()", "check_output(check_pir=True, check_prim_pir=True)"),
            Edit(SOFTMAX, 'check_grad(["X"], "Out")', 'check_grad(["X"], "Out", check_pir=True)'),
        ),
    ),
    Commit(
        "[PIR] Move the static API tests to PIR (#104)",
        "2025-01-27T10:00:00Z",
        adds=("test/legacy_test/test_*_api.py", "test/legacy_test/test_fused_op.py"),
    ),
)
