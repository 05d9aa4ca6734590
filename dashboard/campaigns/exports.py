"""A campaign as a Markdown table, as the tracking issue that it came from, and as CSV."""

import csv
import io
import re
from collections.abc import Sequence

from django.utils.translation import gettext as _

from dashboard.campaigns.audit import DISAGREEMENTS, Audit, AuditedRow
from dashboard.campaigns.lists.columns import MEASURED
from dashboard.campaigns.lists.layout import Shape, lay_out
from dashboard.campaigns.models import CampaignList, Dialect, ReportedStatus
from dashboard.campaigns.numbering import file_numbers
from dashboard.campaigns.progress import CampaignFile, CampaignProgress
from dashboard.campaigns.saving import saved_list
from dashboard.campaigns.standings import WorkStatus
from dashboard.grouping import grouped
from dashboard.markdown import table
from dashboard.progress.overview.totals import StateCounts
from dashboard.runs.states import State
from runner.text import code_span, printable

FORMULA = re.compile(r'(^|;)([\s"]*[=+\-@＝＋－＠])')
COLUMNS = ["file", "stage", "tests", *State.values, "claimed_by", "note", "open_pr", "merged_prs"]
LIST_COLUMNS = ["number", "listed_status", "listed_claimants", "listed_prs"]


def markdown(progress: CampaignProgress, stage: str) -> str:
    saved = saved_list(progress.campaign)
    if saved and saved.dialect:
        return tracking_issue(progress, saved, stage)
    return own_table(progress, progress.files_at(stage))


def own_table(progress: CampaignProgress, files: Sequence[CampaignFile]) -> str:
    """The totals are the whole campaign's, whichever files are listed."""
    merged, tally = progress.past.merged_prs, progress.tally
    facts = {
        "name": code_span(progress.campaign),
        "mode": code_span(tally.mode),
        "platform": code_span(progress.platform or _("no platform")),
        "commit": progress.campaign.repository.tip,
        "migrated": f"{tally.migrated:,}",
        "applicable": f"{tally.applicable:,}",
    }
    if tally.percent is None:
        totals = _("%(name)s: not measured in %(mode)s on %(platform)s.") % facts
    else:
        totals = (
            _(
                "%(name)s: %(migrated)s of %(applicable)s known tests are migrated to %(mode)s on "
                "%(platform)s, by their latest results up to %(commit)s."
            )
            % facts
        )
    legend = table(
        [*(f"{stage.symbol} {stage.label}" for stage, _count in progress.stages), _("Files")],
        [[*(count for _stage, count in progress.stages), len(progress.files)]],
    )
    heads = [_("No."), _("File"), _("Stage"), _("Migrated"), _("Claimed by"), _("PRs"), _("Note")]
    numbers = numbers_of(progress)
    rows = ([numbers[file.id], *cells(file, merged.get(file.status.path, []))] for file in files)
    return f"{totals}\n\n{legend}\n\n{table(heads, rows)}\n"


def numbers_of(progress: CampaignProgress) -> dict[int, str]:
    saved = saved_list(progress.campaign)
    numbers = file_numbers(progress.campaign, saved.numbers if saved else {})
    return {int(file): number for file, number in numbers.items()}


def cells(file: CampaignFile, merged: list[int]) -> list[str]:
    live, listed = file.live_claim, file.listed_claim
    open_prs = [live.pr] if live else listed.prs if listed else []
    claimants = [str(live.claim.user)] if live else listed.claimants if listed else []
    return [
        code_span(file.status.path),
        file.stage.symbol,
        migrated_share(file.tally),
        " ".join(map(code_span, claimants)),
        " ".join(f"#{pr}" for pr in dict.fromkeys([*merged, *open_prs]) if pr),
        code_span(live.claim.note) if live else "",
    ]


def migrated_share(tally: StateCounts) -> str:
    if tally.percent is not None:
        return f"{tally.migrated}/{tally.applicable}"
    return "–" if tally.counts and not tally.applicable else _("not measured")


def tracking_issue(progress: CampaignProgress, saved: CampaignList, stage: str) -> str:
    """The imported text, with one more column in each table of tests: what was measured."""
    rows = grouped(Audit(progress).rows, lambda audited: audited.row.line)
    chosen = set(progress.files_at(stage).ids)
    is_whole = stage not in ("left", *WorkStatus.values)
    texts: list[str | None] = list(saved.text.split("\n"))
    lines = [line for line in lay_out(saved.text) if line.table and line.table.header]
    of_tests = {line.table for line in lines if line.number in rows}
    title = measured_title(progress)
    for line in lines:
        if line.table and line.table in of_tests:
            own = rows.get(line.number, [])
            added = {Shape.HEADER: title, Shape.RULE: "---"}.get(line.shape) or measured_cell(own)
            is_kept = (
                is_whole or line.shape != Shape.ROW or any(r.row.file_id in chosen for r in own)
            )
            row = with_column(line.cells, line.table.header, added, saved.dialect)
            texts[line.number - 1] = f"| {' | '.join(row)} |" if is_kept else None
    return "\n".join(text for text in texts if text is not None) + "\n"


def measured_title(progress: CampaignProgress) -> str:
    facts = {
        "mode": progress.campaign.mode,
        "platform": progress.platform or _("no platform"),
        "commit": progress.campaign.repository.tip,
    }
    title = _("migrated to %(mode)s on %(platform)s, up to %(commit)s") % facts
    return f"{MEASURED}: {code_span(title)}".replace("|", "¦")


def measured_cell(rows: list[AuditedRow]) -> str:
    parts = []
    for audited in rows:
        if audited.file and audited.row.status != ReportedStatus.DROPPED:
            parts.append(migrated_share(audited.tally))
        if audited.finding and audited.finding in DISAGREEMENTS:
            parts.append(f"**{audited.finding.label}**")
        if live := audited.file and audited.file.live_claim:
            parts.append(code_span(live.claim.user) + (f" #{live.pr}" if live.pr else ""))
    return " ".join(parts).replace("|", "¦")


def with_column(cells: list[str], header: list[str], added: str, dialect: str) -> list[str]:
    """It replaces the column of an earlier export. autoTable's last two must stay last."""
    padded = cells + [""] * (len(header) - len(cells))
    for place, title in enumerate(header):
        if title.startswith(MEASURED):
            return [*padded[:place], added, *padded[place + 1 :]]
    place = len(header) - 2 if dialect == Dialect.AUTO_TABLE and len(header) >= 4 else len(header)
    return [*padded[:place], added, *padded[place:]]


def spreadsheet(progress: CampaignProgress, files: Sequence[CampaignFile]) -> bytes:
    """CSV with a byte order mark, without which Excel garbles Chinese."""
    text, merged, numbers = io.StringIO(), progress.past.merged_prs, numbers_of(progress)
    rows = progress.campaign.rows.reverse().values_list("file", "status", "claimants", "prs")
    listed = {file: [status, " ".join(who), pull_list(prs)] for file, status, who, prs in rows}
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(COLUMNS + LIST_COLUMNS)
    states = State.values
    for file in files:
        live, counts = file.live_claim, file.tally.counts
        figures = [counts.total(), *(counts.get(state, 0) for state in states)]
        row = [file.status.path, file.stage.value, *(n if counts else "" for n in figures)]
        row += [live.claim.user.username, live.claim.note, live.pr or ""] if live else [""] * 3
        row += [pull_list(merged.get(file.status.path, [])), numbers[file.id]]
        row += listed.get(file.id, [""] * 3)
        writer.writerow(inert(cell) if cell and isinstance(cell, str) else cell for cell in row)
    return text.getvalue().encode("utf-8-sig")


def pull_list(numbers: list[int]) -> str:
    return " ".join(f"#{number}" for number in numbers)


def inert(text: str) -> str:
    """A cell may also start after a semicolon, in a spreadsheet that splits there."""
    return FORMULA.sub(lambda found: f"{found[1]}'{found[2]}", printable(text))
