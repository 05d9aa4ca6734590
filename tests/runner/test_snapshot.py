from collections import Counter

from runner.probe.snapshot import Snapshot, holders


def test_closures_and_dictionaries_are_put_back_each_time():
    first = kept = object()

    def keep(value):
        nonlocal kept
        kept = value

    state = {"keep": keep, "counts": Counter(a=1), "names": {"x": 1}}
    snapshot = Snapshot()
    snapshot.add(holders([state], lambda cls: False))
    for value in (2, 3):
        keep(value)
        state["counts"].update("ab")
        state["names"].update(x=value, y=value)
        snapshot.restore()
        assert kept is first
        assert state == {"keep": keep, "counts": {"a": 1}, "names": {"x": 1}}
