"""Every page fits a phone and passes axe, and a finger alone can do the tagging."""

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from mlrej.project import Cut
from testkit import corpus
from testkit.harness import watched_page
from testkit.journey import settle
from tests.project.steps import NEW, add, batch

PHONE = {"viewport": {"width": 390, "height": 700}, "has_touch": True, "is_mobile": True}
PAGES = {
    "": "table.labels",
    "trade-off": ".cut li",
    "tag": "[data-row]",
    "export": ".outcome",
    "browse": ".entry .chips",
}
TOO_WIDE = """page => [page, ...page.querySelectorAll("[data-testid^=stBidiComponent]")]
    .filter(each => each.scrollWidth > innerWidth).length"""


@pytest.fixture
def project(home):
    project = home.create("A project whose name is far too long for the heading of a phone")
    add(project, corpus.records(600))
    add(project, corpus.records(NEW, seed=1, labelled=False))
    project.send_to_review(batch(project), Cut(project.train().id, 0.2))
    return project


def test_pages_fit_a_phone_and_pass_axe(browser, server, project):
    with watched_page(browser, **PHONE) as page:
        addresses = {f"{name}?project={project.id}": shown for name, shown in PAGES.items()}
        for address, shown in ({"": ".preview"} | addresses).items():
            page.goto(f"{server.url}/{address}")
            page.locator(shown).first.wait_for()
            settle(page)
            assert page.get_by_test_id("stMain").evaluate(TOO_WIDE) == 0, address
            faults = Axe().run(page, "[data-testid=stMainBlockContainer]").response["violations"]
            assert [each["id"] for each in faults] == [], address


def test_a_finger_tags_with_the_item_in_view_and_no_keyboard(browser, server, project):
    with watched_page(browser, **PHONE) as page:
        page.goto(f"{server.url}/tag?project={project.id}")
        item, save = page.locator("[data-row]"), page.get_by_role("button", name="Save and next")
        row = int(item.get_attribute("data-row"))
        box = item.bounding_box()
        assert box["width"] > 340
        assert box["height"] > 150
        for each in (item, save):
            expect(each).to_be_in_viewport(ratio=1)
        search = page.get_by_role("combobox", name="Find a label")
        expect(search).not_to_be_focused()
        search.tap()
        page.keyboard.type("A new one")
        page.get_by_role("option", name="A new one").tap()
        page.wait_for_timeout(700)
        save.tap()
        page.get_by_text("1 of 40").wait_for()
        page.get_by_text("All saved").wait_for()
        expect(search).not_to_be_focused()
        assert "A new one" in project.tags.final([row])[row].labels
