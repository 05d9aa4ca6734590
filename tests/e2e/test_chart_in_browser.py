import math

from playwright.sync_api import expect

from tests.support.measured import address
from tests.support.records import measured
from tests.support.world import result


def test_every_point_is_drawn_and_leads_to_its_result(
    world, live_server, settings, monkeypatch, page
):
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright keeps an event loop running
    settings.PUBLIC = True
    for each in (measured(atol=0), result(), measured(diff=math.nan), measured(diff=2e-6)):
        world.advance(subject="<a href='/runs/'>link</a>")
        world.run(each)
    page.goto(live_server.url + address("test_x"))
    diffs = page.locator("#chart .scatterlayer .trace").nth(1)  # after the limit's line
    points, plot = diffs.locator(".point"), page.locator("#chart .nsewdrag")
    expect(points).to_have_count(4)
    area, heights = plot.bounding_box(), {point.bounding_box()["y"] for point in points.all()}
    assert len(heights) == 4
    assert all(area["y"] < height < area["y"] + area["height"] for height in heights)
    points.last.hover(force=True)
    expect(page.locator("#chart .hovertext")).to_contain_text("<a href='/runs/'>link</a>")
    points.last.click(force=True)
    expect(page.locator("table.comparisons")).to_contain_text("differed")
