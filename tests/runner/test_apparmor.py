import sys

import pytest

from runner import SetupError, sandbox
from runner.workspace import workspace


@pytest.mark.parametrize("switch, is_named", [("1\n", True), ("0\n", False), (None, False)])
def test_apparmor_is_named_where_it_restricts_namespaces(tmp_path, monkeypatch, switch, is_named):
    refusing = tmp_path / "bwrap"
    refusing.write_text("#!/bin/sh\necho 'bwrap: uid map: Permission denied' >&2; exit 1\n")
    refusing.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sandbox, "APPARMOR_SWITCH", tmp_path / "switch")
    if switch:
        (tmp_path / "switch").write_text(switch)
    with workspace() as space, pytest.raises(SetupError, match="Permission denied") as refusal:
        sandbox.plan(sys.executable, space)
    assert ("apparmor_restrict_unprivileged_userns=0" in str(refusal.value)) == is_named
