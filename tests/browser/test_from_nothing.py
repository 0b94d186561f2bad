from playwright.sync_api import expect

from mlrej.project import Home
from testkit.harness import Server
from testkit.journey import click, visit
from testkit.subjects import WORDS, records, texts
from tests.browser.reviewing import names, ticked
from tests.project.steps import add


def test_from_no_list_to_a_review_by_questions(page, tmp_path, monkeypatch):
    monkeypatch.delenv("MLREJ_FOLLOW")
    items, project = texts(150), Home(tmp_path).create("From nothing")
    add(project, records(items, labelled=False))
    with Server(tmp_path) as server:
        page.goto(f"{server.url}/train?project={project.id}")
        click(page, "Show me the groups")
        page.get_by_text("of the items: ").first.wait_for()
        for number, name in enumerate(WORDS, 1):
            page.get_by_label(f"Name for group {number}", exact=True).fill(name)
        visit(page, "Browse")
        visit(page, "Train")
        expect(page.get_by_label("Name for group 1", exact=True)).to_have_value(next(iter(WORDS)))
        click(page, "Add these labels")
        page.get_by_text("Tag 20 more").wait_for()
        click(page, "Tag a first batch")
        right = 0
        for done in range(20):
            expect(page.locator(".progress span")).to_contain_text(f"{done} of 20")
            page.locator(".rows .score").first.wait_for()
            if done == 19:
                page.get_by_text("Stopping now gives").wait_for()
            true = set(items[int(page.locator("[data-row]").get_attribute("data-row")) - 1].labels)
            right += ticked(page) == true
            for name in ticked(page) ^ true:
                page.keyboard.press(str(names(page).index(name) + 1))
            page.wait_for_timeout(450 if done == 0 else 0)
            page.keyboard.press("Enter")
        assert right >= 10
        page.get_by_text("Next, a model learns").wait_for()
        click(page, "Go to Train")
        click(page, "Train", exact=True)
        expect(page.get_by_role("switch", name="Compare ways of reviewing")).to_be_checked()
    assert project.models.in_use.items == 20
