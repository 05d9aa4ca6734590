import re

from runner import sandbox
from runner.messages import WITH_CODES, WORDINGS
from runner.wordings import DISK_FULL
from runner.worker.protocol import Presence


def test_the_probes_notes_and_their_wordings_are_the_same_set():
    source = "".join(file.read_text() for file in sandbox.PROBE.rglob("*.py"))
    used = {f"probe.{code}" for code in re.findall(r'\bnote\(\s*"(\w+)"', source)}
    assert used == {code for code in WORDINGS if code.startswith("probe.")}


def test_a_record_keeps_codes_only_when_asked_to():
    presence = Presence(problem=DISK_FULL())
    sent = Presence.model_validate_json(presence.model_dump_json(context=WITH_CODES))
    assert sent.problem.code == "disk_full"
    assert presence.model_dump(mode="json")["problem"] == "The worker's disk is full."
