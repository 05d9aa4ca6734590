"""One test's changes, and the PRs that made them."""

from dataclasses import dataclass

from dashboard.grouping import grouped
from dashboard.history.models import Change, History, SourceTest, ToleranceChange
from dashboard.history.source.modes import EnabledModes
from dashboard.keeping import kept
from dashboard.progress.trends.disagreements import Disagreement, findings


@dataclass
class TimelineEvent:
    change: Change
    tolerances: list[ToleranceChange]
    reverted_by: int | None  # a PR's number


@dataclass
class Timeline:
    modes: EnabledModes
    findings: list[Disagreement]
    entries: list[TimelineEvent]  # newest first

    @classmethod
    def of(cls, test: SourceTest) -> "Timeline":
        changes = list(test.changes.select_related("step").order_by("-step__position"))
        tolerances = grouped(test.tolerance_changes.order_by("id"), lambda row: row.step_id)
        undone = reverts_in(test.history)
        entries = [
            TimelineEvent(c, tolerances.get(c.step_id, []), undone.get(c.step.pr)) for c in changes
        ]
        found = findings(test.history, test)
        return cls(test.enabled.but({f.mode: f.enabled for f in found}), found, entries)


@kept(1)
def reverts_in(history: History) -> dict[int | None, int | None]:
    """The PR that reverted each PR."""
    return dict(history.steps.exclude(reverts=None).values_list("reverts", "pr"))
