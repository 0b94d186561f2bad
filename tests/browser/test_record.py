"""Catalogue records and compound headings on the Tag page."""

from dataclasses import replace

from playwright.sync_api import expect

from mlrej.formats import Report
from mlrej.project.workflows.importing import Import
from mlrej.project.workflows.training_items import start_first_batch
from mlrej.vocabulary import Label
from testkit import corpus
from tests.browser.reviewing import assert_accessible, open_tag_page, press, saved, stored, ticked
from tests.formats.test_marc import record
from tests.models.test_fields import NEW, TRAIN, bare
from tests.project.steps import add


def test_the_record_its_raw_form_and_its_link(page, server, home, tmp_path):
    address = f"{server.url}/_stcore/health"
    book = record("1", "100 1 $a<b>Li</b>", "245 10$aTea.", "490 0 $aDrinks", f"856 40$u{address}")
    (tmp_path / "a.mrc").write_bytes(book.as_marc())
    project = home.create("Records")
    project.import_files([tmp_path / "a.mrc"])
    start_first_batch(project, 100)
    open_tag_page(page, server, project)
    expect(page.locator(".record dd")).to_contain_text(["_stcore/health", "<b>Li</b>", "Drinks"])
    assert_accessible(page)
    press(page, "#")
    expect(page.locator(".raw")).to_contain_text("490 0_ $a Drinks")
    press(page, "#")
    assert len(page.context.pages) == 1
    with page.expect_popup() as popup:
        page.locator(".record a").click()
    assert popup.value.url == address
    assert popup.value.evaluate("opener") is None


def test_subdivisions_by_keyboard(page, server, home):
    project = home.create("Headings")
    add(project, corpus.records(3, labelled=False))
    project.labels.add(map(Label, ["Flood, 2020-", "Ohio--Fiction", "Ohio--History"]))
    start_first_batch(project, 100)
    open_tag_page(page, server, project)

    def choose(keys, typed, first):
        press(page, *keys)
        page.keyboard.type(typed)
        expect(page.get_by_role("option").first.locator(".name")).to_have_text(first)
        press(page, "Enter")
        assert ticked(page) == {first}

    choose(["1", ">"], "fi", "Flood, 2020---Fiction")
    choose([">", "Backspace"], "hist", "Flood, 2020---History")
    choose([">"], "Maps", "Flood, 2020---History--Maps")
    choose([">", "Backspace"], "", "Flood, 2020---History")
    press(page, "Enter")
    saved(page)
    assert list(stored(project).values()) == [{"Flood, 2020---History"}]

    project.labels.closed = True
    open_tag_page(page, server, project)
    press(page, "2", ">")
    page.keyboard.type("hist")
    expect(page.locator(".results")).to_contain_text("the vocabulary is closed")
    press(page, "Escape")
    choose([">", "Backspace"], "hist", "Ohio--History")


def test_trade_off_names_the_field_that_a_batch_lacks(page, server, home):
    project = home.create("Authors")
    Import(project, "old").run(TRAIN, Report())
    project.train()
    Import(project, "new").run((replace(item, labels=None) for item in bare(NEW)), Report())
    project.label()
    page.goto(f"{server.url}/trade-off?project={project.id}")
    page.get_by_text("The newest batch mostly lacks: Author.").wait_for()
    expect(page.get_by_role("button", name="Train it again")).to_be_visible()
