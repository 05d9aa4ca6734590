"""What a row's mark means. That depends on the issue, so a person can confirm each guess."""

import re
from collections.abc import Iterable

from dashboard.campaigns.models import Dialect, ReportedStatus

EMOJI = re.compile(r"[\u2600-\u27bf\u2b00-\u2bff\U0001f300-\U0001f3fa\U0001f400-\U0001faff]")
STRUCK_NUMBER, STRUCK_NAME = "~~1~~", "~~name~~"
# HackathonBot's badges, in rising order.
BADGES = {
    "报名": ReportedStatus.CLAIMED,
    "提交RFC": ReportedStatus.IN_REVIEW,
    "完成设计文档": ReportedStatus.CLAIMED,
    "提交PR": ReportedStatus.IN_REVIEW,
    "部分完成": ReportedStatus.PARTIAL,
    "完成任务": ReportedStatus.DONE,
}
SETTLED = BADGES | {
    **dict.fromkeys(
        ["✅", "✔", "✓", "☑", "[x]", "yes", "true", "是", STRUCK_NAME], ReportedStatus.DONE
    ),
    **dict.fromkeys(["🔵", "❌", "[ ]"], ReportedStatus.OPEN),
    "🙋": ReportedStatus.CLAIMED,
    "🟢": ReportedStatus.IN_REVIEW,
    "🟡": ReportedStatus.DEFERRED,
    STRUCK_NUMBER: ReportedStatus.DROPPED,
}
# The first that matches wins, so that "not done" is not done.
KEYWORDS = {
    ReportedStatus.DROPPED: ("删除|废弃|无需|不需要", r"dropped|removed|won.?t"),
    ReportedStatus.DEFERRED: ("下[一个]*阶段|后续|推迟|延后|暂缓|暂不", r"defer|later|postpone"),
    ReportedStatus.PARTIAL: ("部分|一半", r"partl|partial|some\b"),
    ReportedStatus.IN_REVIEW: ("[待未]合[入并]|合[入并]后|审核", r"review|not merged|will be"),
    ReportedStatus.OPEN: ("[未待没不]|可认领", r"not?\b|un|incomplete|to ?do|to claim|fail"),
    ReportedStatus.DONE: ("完成|已修|已合|通过", r"done|fixed|merged|finish|complete|pass"),
    ReportedStatus.CLAIMED: ("认领|报名|进行中", r"claimed|progress|doing|wip"),
}
HAS_PR = re.compile(r"(?<![a-z])pr(?![a-z])", re.I)


def explanations(texts: Iterable[str]) -> dict[str, str]:
    """What an issue's own legend says of each emoji: the words after it, as in "🚧: not begun"."""
    found: dict[str, str] = {}
    for text in texts:
        if EMOJI.match(text.lstrip("-*>|`0123456789. ")):
            for mark, words in zip(EMOJI.findall(text), EMOJI.split(text)[1:], strict=True):
                if words := words.strip("\ufe0f`*|:：=-,，;； ")[:200]:
                    found.setdefault(mark, words)
    return found


def likeliest_meaning(mark: str, explanation: str, dialect: str) -> ReportedStatus:
    if mark in SETTLED:
        return SETTLED[mark]
    if mark == "🚧" and dialect == Dialect.AUTO_TABLE:
        return ReportedStatus.IN_REVIEW
    words = explanation or mark
    for status, (chinese, english) in KEYWORDS.items():
        if re.search(rf"{chinese}|\b(?:{english})", words, re.I):
            is_pr = status in (ReportedStatus.OPEN, ReportedStatus.CLAIMED) and HAS_PR.search(words)
            return ReportedStatus.IN_REVIEW if is_pr and mark == "🚧" else status
    return ReportedStatus.IN_REVIEW if HAS_PR.search(words) else ReportedStatus.OPEN
