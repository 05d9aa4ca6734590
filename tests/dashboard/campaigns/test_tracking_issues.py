"""A tracking issue goes in, is set beside what was measured, and comes out whole."""

import re
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dashboard.campaigns.lists.reading import read_list
from dashboard.campaigns.models import Campaign, CampaignList
from tests.support import tracking_issues as issues
from tests.support.campaigns import preview, save, start
from tests.support.community import HOSTILE
from tests.support.world import collection, result

pytestmark = pytest.mark.one_database

FILES = {letter: f"test/unit/test_{letter}.py" for letter in "abcdef"}


@pytest.fixture
def lead(world, maintainer):
    world.advance(dict.fromkeys(FILES.values(), ""))
    return maintainer


def rows(campaign):
    return [(row.number, row.status, row.claimants, row.prs) for row in campaign.rows.all()]


def findings(client, campaign):
    audit = client.get(campaign.get_absolute_url()).context["audit"]
    return {audited.row.number: audited.finding for audited in audit.rows}


def exported(client, campaign, **query):
    return client.get(f"{campaign.get_absolute_url()}table.md", query).text


def cells_of(text):
    """Each line, as its cells if it is a table's. Empty cells at its end say nothing."""
    found = []
    for line in text.strip().splitlines():
        cells = [cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:]]
        while cells and not cells[-1]:
            cells.pop()
        found.append(cells if line.startswith("|") else line)
    return found


def without_measured_column(text):
    lines, column = cells_of(text), None
    for cells in lines:
        if isinstance(cells, str):
            column = None
        elif added := [n for n, cell in enumerate(cells) if cell.startswith("pirboard:")]:
            (column,) = added
        if column is not None:
            del cells[column : column + 1]
            while cells and not cells[-1]:
                cells.pop()
    return lines


def test_a_table_kept_by_hand(lead):
    campaign = start(lead, issues.BY_HAND)
    assert rows(campaign) == [
        ("7", "done", ["login-a"], [11, 12]),
        ("9", "open", [], []),
        ("10", "dropped", [], []),
        ("12", "deferred", [], []),
        ("13", "claimed", ["login-b"], []),
    ]
    assert campaign.names() == [FILES[letter] for letter in "abcd"]
    assert dict(campaign.rows.first().cells)["错误类型"] == "CINN"
    assert campaign.rows.get(number="10").name == "test/unit/test_gone.py"


def test_hackathon_bots_table(lead):
    assert rows(start(lead, issues.HACKATHON_BOT)) == [
        ("1", "done", ["ab", "abc"], [11]),
        ("2", "open", [], []),
        ("4", "in_review", ["login-a"], [12]),
        ("5", "claimed", ["login-b"], []),
        ("6", "partial", ["login-b"], [13]),
    ]


def test_auto_tables_tables(lead):
    campaign = start(lead, issues.AUTO_TABLE)
    assert rows(campaign) == [
        ("A-1", "done", ["login-a"], [11]),
        ("A-2", "in_review", ["login-a", "login-b"], []),
        ("A-3", "dropped", [], []),
        ("B-1", "claimed", ["login-b"], []),
        ("B-2", "open", [], []),
    ]
    stages = [
        file.stage for file in lead.get(campaign.get_absolute_url()).context["progress"].files
    ]
    assert stages == ["open", "in_review", "claimed", "open"]  # a mark never makes a file done
    row = next(cells for cells in cells_of(exported(lead, campaign)) if cells[:1] == ["✅A-1"])
    assert row[-2:] == ["✅@login-a<br/>", "Example/Paddle#11"]


@pytest.mark.parametrize(
    ("legend", "meaning"),
    [
        ("🚧：待分析", "open"),
        ("- 🚧 not analysed yet", "open"),
        ("✅ done, 🚧 a PR is open", "in_review"),
        ("> 🚧: 部分 case 通过", "partial"),
    ],
)
def test_the_issues_own_legend_says_what_a_mark_means(legend, meaning):
    text = f"{legend}\n\n| 序号 | 文件 |\n|-|-|\n| 🚧1 | test_a |"
    assert read_list(text, FILES.values()).lines[-1].status == meaning


def test_importing_again_updates_it_and_keeps_the_confirmed_legend(lead):
    save(lead, preview(lead, issues.BY_HAND), **{"mark-2": "partial|🚧"})
    campaign = Campaign.objects.get()
    start(lead, issues.BY_HAND.replace("🟡12 | | test_c", "✅12 | | test_e"), campaign=campaign)
    assert [status for _, status, *_ in rows(campaign)][1:4] == ["partial", "dropped", "done"]
    assert campaign.names() == [FILES[letter] for letter in "abde"]


def test_a_row_that_names_no_test_is_reported_and_kept(lead):
    text = (
        "| 序号 | Python API | 所在文件 |\n|-|-|-|\n| 1✅ | paddle.a | python/a.py\n| 2 | 其它 | x"
    )
    page = preview(lead, text)
    assert page.context["preview"].reading.unmatched == ["paddle.a", "其它"]
    save(lead, save(lead, page, leave_out="on", suggested=page.context["preview"].suggested))
    campaign = Campaign.objects.get()
    assert (campaign.names(), findings(lead, campaign)["2"]) == ([FILES["a"]], "no_file")
    assert "| 2 | 其它 | x |" in exported(lead, campaign)


def test_the_audit_says_which_rows_are_not_done(world, lead):
    world.run(result(), result("test_y"), file=FILES["a"])
    world.run(result(), result("test_y", "fail"), file=FILES["b"])
    world.run(result(), result("test_y", enabled=False), file=FILES["c"])
    world.run(result(proof="unchecked"), file=FILES["d"])
    world.run(collection(status="import_error"), file=FILES["e"])
    table = [f"| ✅{n} | test_{letter} | |" for n, letter in enumerate("abcdef", 1)]
    table += ["| ✅7 | test_b | test_x |", "| ✅8 | test_b | test_x, test_nope |"]
    table += ["| 9 | test_c | |", "| 10 | test_d | |"]
    campaign = start(lead, "\n".join(["| 序号 | 单测 | case |", "|-|-|-|", *table]))
    assert list(findings(lead, campaign).values()) == [
        *("confirmed", "broken", "partly_enabled", "unproven", "broken", "unmeasured"),
        *("confirmed", "broken", "working", None),
    ]
    page = lead.get(campaign.get_absolute_url()).text
    assert "It marks 8 rows done. Measured as done in pir: 2." in page
    assert page.index('id="audit"') < page.index('id="share"')
    assert "| ✅2 | test_b |  | 1/2 **marked done, but failing** |" in exported(lead, campaign)
    assert "test_b" not in exported(lead, campaign, stage="done")
    answer = lead.get(f"/api/v1/campaigns/{campaign.id}/rows", {"finding": "unproven"}).json()
    assert [(row["number"], row["path"]) for row in answer["items"]] == [("4", FILES["d"])]
    world.advance({FILES["a"]: "# it may have new tests"})
    assert findings(lead, campaign)["1"] == "unmeasured"


@pytest.mark.parametrize(
    "text", ["1. [x] test_a", "1 ✅ test_a", "No.,test,状态\n1,test_a,已完成\n2,test_b,未完成"]
)
def test_any_list_with_marks_is_audited(world, lead, text):
    world.run(result(outcome="fail"))
    assert {n: f for n, f in findings(lead, start(lead, text)).items() if f} == {"1": "broken"}


def test_a_claim_keeps_its_age_until_its_claimant_changes(lead):
    campaign = start(lead, issues.HACKATHON_BOT)
    assert findings(lead, campaign)["5"] is None
    with time_machine.travel(timezone.now() + timedelta(days=15)):
        lead.logout()
        lead.force_login(lead.user)
        start(lead, issues.HACKATHON_BOT, campaign=campaign)
        assert [n for n, f in findings(lead, campaign).items() if f == "stale_claim"] == ["5"]
        start(lead, issues.HACKATHON_BOT.replace("login-b", "login-c"), campaign=campaign)
        assert findings(lead, campaign)["5"] is None


def test_an_issue_is_imported_by_its_number(lead, github):
    github.issues[60] = github.say(0, issues.BY_HAND_BODY)
    github.say(60, "I think test_e is wrong")
    table = github.say(60, issues.BY_HAND_COMMENT)
    github.say(60, "【报名】：2、12-13", "Login-B")["updated_at"] = "2024-01-02T03:04:05Z"
    campaign = start(lead, "", issue="https://github.com/Example/Paddle/issues/60")
    assert campaign.names() == [FILES[letter] for letter in "abcd"]
    assert findings(lead, campaign)["13"] == "stale_claim"
    table["body"] = table["body"].replace("❌13", "✅13")
    again = lead.get(f"{campaign.get_absolute_url()}edit/?issue=60")
    save(lead, save(lead, again))
    assert (rows(campaign)[4][1], campaign.rows.count()) == ("done", 5)
    assert CampaignList.objects.get().issue == 60
    assert "GitHub has no issue 61" in preview(lead, "", issue="#61").text
    assert "not in PIRBOARD" in preview(lead, "", issue="https://github.com/a/b/issues/60").text


def test_what_an_issue_says_stays_text(lead):
    odd = HOSTILE.replace("|", "")
    text = (
        f"🚧 {odd}\n\n| 序号 | 单测 | {odd} | 认领人 |\n|-|-|-|-|\n| 🚧1 | test_a | {odd} | {odd} |"
    )
    chinese = {"Accept-Language": "zh-hans"}
    pages = [preview(lead, text), lead.get(start(lead, text).get_absolute_url(), headers=chinese)]
    assert [("<img" in page.text, "&lt;img" in page.text) for page in pages] == [(False, True)] * 2
    assert "清单与实测对照" in pages[1].text


@pytest.mark.parametrize("dialect", ["by_hand", "hackathon_bot", "auto_table"])
def test_each_dialect_comes_out_as_it_went_in(lead, dialect):
    text = getattr(issues, dialect.upper())
    campaign = start(lead, text)
    assert CampaignList.objects.get().dialect == dialect
    assert without_measured_column(exported(lead, campaign)) == cells_of(text)


NOTES = st.lists(
    st.sampled_from(["精度", "test_f", "~~old~~", "`a \\| b`", "#5", "@x", "<br>", "✅", ",", '"']),
    max_size=4,
).map(" ".join)
ROWS = st.lists(
    st.tuples(
        st.integers(1, 999),
        st.sampled_from(["test_b", "test_c.py", "unit/test_d.py", FILES["e"], "test_gone"]),
        st.sampled_from(["✅", "🚧", "🟡", "🟢", "struck"]),
        st.sampled_from(["", "login-a", "b"]),
        st.lists(st.integers(1, 99999), max_size=2, unique=True),
        NOTES,
    ),
    max_size=6,
    unique_by=lambda row: row[0],
)


def written(dialect, table):
    def row(number, name, mark, login, prs, note):
        number = f"A-{number}" if dialect == "auto_table" else str(number)
        first = f"~~{number}~~" if mark == "struck" else f"{mark}{number}"
        login, links = login and f"@{login}", " ".join(map(issues.pull, prs))
        if dialect == "hackathon_bot":
            return f"| {number} | {name} | {note} | {login} {issues.badge('提交PR')} {links}<br> |"
        return f"|  {first}  | {name} | {note} | {login} | {links} |"

    last = "认领人/状态/PR号 |" if dialect == "hackathon_bot" else "认领人 | PR |"
    header = f"| 序号 | 单测 | 别的 | {last}"
    lines = [header, "|" + " --- |" * (header.count("|") - 1), *(row(*each) for each in table)]
    return "\n".join(['<!--table_start="A"-->'] * (dialect == "auto_table") + lines)


@pytest.mark.parametrize("dialect", ["by_hand", "hackathon_bot", "auto_table"])
@settings(derandomize=True, max_examples=15, deadline=None, suppress_health_check=list(HealthCheck))
@given(table=ROWS)
def test_any_table_goes_in_and_comes_out_with_nothing_lost(lead, dialect, table):
    Campaign.objects.all().delete()
    table = [(1000, "test_a", "✅", "", [], ""), *table]
    campaign = start(lead, text := written(dialect, table), leave_out="on")
    stored, first = rows(campaign), exported(lead, campaign)
    assert [(number.removeprefix("A-"), who, prs) for number, _, who, prs in stored] == [
        (str(number), [login] * bool(login), prs) for number, _, _, login, prs, _ in table
    ]
    assert without_measured_column(first) == cells_of(text)
    start(lead, first, campaign=campaign, leave_out="on")
    assert (rows(campaign), exported(lead, campaign)) == (stored, first)
    assert CampaignList.objects.get().dialect == dialect
