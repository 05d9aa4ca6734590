"""Finds the first line of a test whose value differs between the two IRs."""

from runner import across
from runner.explaining import wordings
from runner.explaining.records import Explanation, Suspect
from runner.probe_process import Fields


def compare(found: Explanation, theirs: list[Fields], ours: list[Fields]) -> None:
    """Each list has the programs that ran, as the probe's by_line.py describes them."""
    paired = 0
    for before, after in zip(theirs, ours, strict=False):
        pir, old = (after, before) if after["is_pir"] else (before, after)
        if old["is_pir"] or not pir["is_pir"]:
            continue
        keys = [key for key in pir["values"] if key in old["values"]]
        paired += len(keys)
        key = next(
            (k for k in keys if pir["values"][k]["digest"] != old["values"][k]["digest"]), ""
        )
        if key and not set(pir["inputs"]) <= set(old["inputs"]):
            found.note = wordings.INPUTS_DIFFER()
            return
        if key:
            value = pir["values"][key]
            diff = across.max_abs_diff(old["values"][key]["value"], value["value"])
            found.first = Suspect.model_validate(value | {"diff": diff})
            found.finding, found.note = "differs", wordings.BY_LINE()
            found.before, found.after = before["text"], after["text"]
            return
    if paired:
        found.finding = "same"
    else:
        found.note = wordings.NOTHING_PAIRED()
