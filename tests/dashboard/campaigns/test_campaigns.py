import csv
import html
import io
import json
import re
from datetime import timedelta
from xml.etree import ElementTree

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone
from django.utils.html import strip_tags

from dashboard.accounts.models import ApiToken, Role
from dashboard.campaigns.lists.reading import read_list
from dashboard.campaigns.models import Campaign, Claim
from dashboard.catalog.registry import unregister
from tests.support.campaigns import preview, save, start
from tests.support.community import HOSTILE, ODD_FILE
from tests.support.world import FILE, collection, result

OTHER = "test/unit/test_b.py"


def stages(client, campaign):
    files = client.get(campaign.get_absolute_url()).context["progress"].files
    return {file.status.path: file.stage for file in files}


def claim_page(campaign, path=FILE):
    return f"{campaign.get_absolute_url()}files/{campaign.repository.files.get(path=path).id}/"


@pytest.fixture
def campaign(world, maintainer):
    world.advance({OTHER: ""})
    return start(maintainer, "unit")


def test_nothing_is_saved_before_it_was_shown(world, maintainer):
    world.advance({OTHER: ""})
    page = preview(maintainer, "test,after\ntest_a,test_b")
    assert "Not taken: test_b" in page.text
    page = save(maintainer, page, **{"column-1": "1|test | after"})
    assert "Nothing is saved yet" in page.text and not Campaign.objects.exists()
    save(maintainer, page)
    assert Campaign.objects.get().names() == [OTHER]


def test_doubtful_names_are_reported_and_the_upload_is_not_lost(world, maintainer):
    world.advance({"test/other/test_a.py": "", OTHER: ""})
    upload = SimpleUploadedFile("list.csv", "单测\r\ntest_a\r\ntest_c".encode("gbk"))
    page = save(maintainer, preview(maintainer, "test_b", upload=upload))
    reading = page.context["preview"].reading
    assert (reading.unmatched, list(reading.ambiguous)) == (["test_c"], ["test_a"])
    assert "单测" in page.text and not Campaign.objects.exists()
    save(maintainer, save(maintainer, page, leave_out="on", **{"file-1": f"{FILE}|test_a"}))
    assert Campaign.objects.get().names() == [FILE, OTHER]


def test_a_refused_upload_loses_nothing_that_was_typed(world, maintainer):
    page = preview(maintainer, "test_typed", upload=SimpleUploadedFile("a.xlsx", b"PK\3\4"))
    assert "neither an .xlsx" in page.text and "test_typed</textarea>" in page.text


def test_its_list_still_reads_after_a_file_was_renamed(world, maintainer):
    world.advance({"test/unit/test_old.py": "class TestOld:\n    pass\n" * 20})
    campaign = start(maintainer, "test_old  # keep this remark")
    world.checkout.git("mv", "test/unit/test_old.py", "test/unit/test_new.py")
    world.advance()
    page = maintainer.get(f"{campaign.get_absolute_url()}edit/")
    assert "keep this remark" in page.text
    assert save(maintainer, save(maintainer, page)).status_code == 302
    assert campaign.names() == ["test/unit/test_new.py"]


def test_the_api_shows_a_reading_and_takes_corrections(world, maintainer):
    world.advance({OTHER: ""})
    token = {"Authorization": f"Bearer {ApiToken.objects.issue(maintainer.user, 'script')}"}

    def post(**more):
        asked = {"name": "PIR", "mode": "pir", "tests": "test,after\n🚧 test_a,test_b"} | more
        return maintainer.post("/api/v1/campaigns", asked, "application/json", headers=token).json()

    shown = post(preview=True)
    assert shown["lines"][1] == {
        "line": 2,
        "taken_for": "tests",
        "names": [FILE],
        "not_taken": ["test_b"],
    }
    assert (shown["legend"][0]["meaning"], Campaign.objects.count()) == ("open", 0)
    post(columns={shown["tables"][0]["key"]: 1})
    assert Campaign.objects.get().names() == [OTHER]


def registered(world):
    return sorted(world.repository.files.filter(registered=True).values_list("path", flat=True))


def test_removing_a_registered_path_keeps_a_campaigns_files(world, maintainer, campaign):
    world.run(result())
    unregister(world.repository, ["test"])
    world.advance({"test/unit/test_new.py": "", "test/other/test_c.py": ""})
    assert list(stages(maintainer, campaign).values()) == ["done", "open", "open"]
    assert "because a campaign lists them: 3" in maintainer.get("/registered/").text


def test_a_corrected_list_leaves_no_wrong_directory_registered(world, maintainer):
    world.advance({"test/wrong/test_c.py": "", OTHER: ""})
    unregister(world.repository, ["test"])
    start(maintainer, "test_b", name="Another")
    campaign = start(maintainer, "wrong\ntest_b")
    assert registered(world) == [OTHER, "test/wrong/test_c.py"]
    start(maintainer, "test_a", campaign=campaign)
    assert registered(world) == [FILE, OTHER]
    maintainer.post(f"{campaign.get_absolute_url()}remove/")
    assert registered(world) == [OTHER]


@pytest.mark.parametrize(("tab", "kept", "left_out"), [("", OTHER, FILE), ("done", FILE, OTHER)])
def test_exports_follow_the_tab(world, maintainer, campaign, tab, kept, left_out):
    world.run(result())
    page = maintainer.get(campaign.get_absolute_url(), {"stage": tab}).text
    links = re.findall(r'href="([^"]*(?:table\.md|files\.csv)[^"]*)"', page)
    texts = [maintainer.get(html.unescape(link)).text for link in links]
    assert [(kept in text, left_out in text) for text in texts] == [(True, False)] * 2


def test_an_export_never_renumbers(world, maintainer):
    def numbers():
        text = maintainer.get(f"{campaign.get_absolute_url()}table.md").text
        return dict(re.findall(r"\| (\d+) \| `test/unit/test_(\w+).py", text))

    world.advance({OTHER: "", "test/unit/test_c.py": ""})
    campaign = start(maintainer, "No.,test\n7,test_b\n,test_c")
    start(maintainer, "unit", campaign=campaign)
    world.advance({"test/unit/test_0.py": ""})
    assert numbers() == {"7": "b", "8": "c", "9": "a", "10": "0"}


def test_only_a_measurement_makes_a_file_done(world, maintainer, campaign):
    maintainer.post(claim_page(campaign), {"pr": "https://github.com/a/b/pull/7"})
    assert stages(maintainer, campaign) == {FILE: "in_review", OTHER: "open"}
    assert "not measured" in maintainer.get(f"{campaign.get_absolute_url()}badge.svg").text
    world.run(result(), result("test_y", proof="unchecked"))
    assert stages(maintainer, campaign)[FILE] == "in_review"
    world.advance()
    world.run(result(), result("test_y"))
    world.run(collection(status="import_error"), file=OTHER)
    assert stages(maintainer, campaign) == {FILE: "done", OTHER: "open"}


def test_a_badge_does_not_look_finished_while_files_are_unknown(world, maintainer, campaign):
    world.run(result())
    for url in (f"{campaign.get_absolute_url()}badge.svg", "/badges/pir.svg"):
        assert "100% · 1/1 · 1 file unknown" in maintainer.get(url).text


def test_words_and_classes_narrow_it(world, maintainer):
    world.run(result("test_bf16"), result("test_fp32", "fail"))
    start(maintainer, "test_a", words="BF16")
    start(maintainer, "test_a::TestA::test_fp32", name="One")
    tallies = [each.tally.counts for each in maintainer.get("/campaigns/").context["progresses"]]
    assert tallies == [{"broken": 1}, {"migrated": 1}]


def test_a_claim_is_one_persons_until_it_lapses(maintainer, signed_in, campaign):
    viewer, page = signed_in(Role.VIEWER), claim_page(campaign)
    maintainer.post(page, {"note": "mine"})
    assert "maintainer has claimed this file" in viewer.post(page).text
    assert "Only a maintainer" in viewer.post(page, {"release": ""}).text
    Claim.objects.update(claimed_at=timezone.now() - timedelta(days=13))
    maintainer.post(page, {"note": "an edit does not renew it"})
    Claim.objects.update(claimed_at=Claim.objects.get().claimed_at - timedelta(days=2))
    assert stages(viewer, campaign)[FILE] == "open"
    viewer.post(page, {"pr": "#5"})
    Claim.objects.update(claimed_at=timezone.now() - timedelta(days=60))
    assert stages(viewer, campaign)[FILE] == "in_review"
    campaign.repository.pulls.create(
        number=5, is_open=False, updated_at=timezone.now() - timedelta(days=15)
    )
    assert stages(viewer, campaign)[FILE] == "open"


def test_who_may_do_what(client, signed_in, settings, campaign):
    settings.PUBLIC = True
    viewer, nobody = signed_in(Role.VIEWER), signed_in(Role.NONE)
    assert client.post(claim_page(campaign)).url.startswith("/sign-in/")
    assert nobody.post(claim_page(campaign)).status_code == 403
    for action in ("edit/", "remove/", "rerun/"):
        assert viewer.post(campaign.get_absolute_url() + action).status_code == 403
    settings.PUBLIC = False
    assert client.get("/badges/pir.svg").status_code == 302


def test_it_runs_its_files_in_its_mode(maintainer, campaign):
    maintainer.post(f"{campaign.get_absolute_url()}rerun/")
    run = campaign.repository.tip.runs.get(title="PIR")
    assert (run.modes, {job.path for job in run.jobs.all()}) == (["pir"], {FILE, OTHER})


def test_its_contributors_and_burnup_come_from_git(community, maintainer):
    context = maintainer.get(community.campaign.get_absolute_url()).context
    (person,) = context["contributors"]
    assert (person.name, person.tests, [step.pr for step in person.steps]) == ("Tester", 1, [2])
    figure = json.loads(strip_tags(context["chart"]))
    assert [trace["y"][-1] for trace in figure["data"]] == [1, 1, 1]


def test_the_table_has_totals_is_inert_and_can_be_pasted_back(community, maintainer):
    text = maintainer.get(f"{community.campaign.get_absolute_url()}table.md").text
    assert "1 of 5 known tests are migrated to `pir` on `cpu`" in text
    assert "| 1 | 1 | 0 | 0 | 0 | 2 |" in text
    assert f"| 2 | `{FILE}` | 🔵 | 1/4 |  | #2 |  |" in text
    assert "@all" not in text and "<" not in "".join(text.split("`")[::2])
    assert {row.count("|") for row in text.splitlines()[-4:]} == {8}
    assert FILE in map(str, read_list(text, {FILE}).names)


@pytest.mark.parametrize("note", [HOSTILE, "+1", "-1", "@SUM(1)", "＝1", "a;=1", 'a;"=1', "认领"])
def test_the_csv_holds_no_formula(community, maintainer, note):
    Claim.objects.update(note=note)
    data = maintainer.get(f"{community.campaign.get_absolute_url()}files.csv").content
    assert data.startswith(b"\xef\xbb\xbf")
    odd, plain = csv.DictReader(io.StringIO(data.decode("utf-8-sig")))
    assert (odd["file"], odd["note"].replace("'", ""), plain["migrated"]) == (ODD_FILE, note, "1")
    assert not any(part.lstrip('"')[0] in "=+-@＝" for part in odd["note"].split(";"))


def test_a_badge_is_svg_whatever_the_name(community, maintainer):
    badge = maintainer.get(f"{community.campaign.get_absolute_url()}badge.svg")
    assert ElementTree.fromstring(badge.content)[0].text == f"{HOSTILE}: 20% · 1/5"


def test_a_refusal_is_in_the_readers_language(maintainer, signed_in, campaign):
    maintainer.post(claim_page(campaign))
    viewer = signed_in(Role.VIEWER, headers={"Accept-Language": "zh-hans"})
    assert "maintainer 已认领" in viewer.post(claim_page(campaign)).text
