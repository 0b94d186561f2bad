"""HTML, Markdown and a formula in every field that a user fills in stay text, everywhere."""

import csv
import json
from types import SimpleNamespace

import openpyxl
import pytest
from playwright.sync_api import expect

from mlrej.project import Cut, Home
from mlrej.project.tags import NewTag
from mlrej.vocabulary import Label
from mlrej_ui.server.people import People
from testkit import corpus
from testkit.harness import Server, watched_page
from testkit.journey import click, project_menu, settle, visit
from tests.project.steps import NEW, batch

# The addresses are relative, so the page's policy would let them load and the test would see it.
MARKUP = "=1+1 <img src=canary class=planted> ![a](canary) [b](canary) __c__"
PLANTED = ".planted, [src$=canary], [href$=canary]"


def marked(field):
    return f"{MARKUP} {field}"


def file_of(folder, name, rows):
    def hostile(row):
        fields = {key: marked(row[key]) for key in ("id", "title", "text")}
        labels = {"labels": [marked(each) for each in row["labels"]]} if "labels" in row else {}
        return fields | labels | {marked("column"): marked("cell")}

    return corpus.write(folder / marked(f"{name}.jsonl"), map(hostile, rows))


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("text")
    home, people = Home(folder), People(folder)
    home.delete(home.create(marked("deleted")))
    project = home.create(marked("project"))
    project.import_files([file_of(folder, "old", corpus.records(300))])
    project.import_files([file_of(folder, "new", corpus.records(NEW, 1, labelled=False))])
    project.import_files([file_of(folder, "test", corpus.records(60, 2))], test=True)
    details = marked("uri"), marked("notation"), (marked("synonym"),), (marked("broader"),)
    project.labels.add([Label(marked("art"), *details, marked("note")), Label(marked("Art."))])
    project.send_to_review(batch(project), Cut(project.train().id, 0.2))
    project.audit(batch(project)).draw(10)
    for each in project.queue.lease(marked("tagger"), size=12):
        project.tags.save(NewTag(str(each.item), each.item, [marked("art")]), marked("tagger"))
    project.tags.save(NewTag("second", each.item, [marked("birds")]), marked("other"))
    project.flags.add("flag", each.item, marked("flag"), marked("tagger"))
    people.invite(marked("tagger"), "tagger")
    with Server(folder, "--url", "http://127.0.0.1:{port}") as server:
        link = f"{server.url}/join#{people.invite(marked('manager'), 'manager')}"
        yield SimpleNamespace(project=project, link=link, folder=folder)


def assert_plain(page):
    assert not page.locator(PLANTED).count(), page.locator(PLANTED).first.evaluate(
        "element => element.parentElement.outerHTML"
    )
    assert not page.get_by_test_id("stException").all_inner_texts()


def look_everywhere(page):
    """Open every tab and fold, and point at every chart."""
    settle(page)
    for number in range(max(1, page.get_by_role("tab").count())):
        if number:
            page.get_by_role("tab").nth(number).click()
            settle(page)
        folded = page.locator("details:not([open]) > summary:visible")
        while folded.count():
            folded.first.click()
            settle(page)
        for mark in page.locator("svg.marks .role-mark > :first-child:visible").all():
            mark.hover(force=True)
            assert_plain(page)
        assert_plain(page)


def test_every_page_and_the_report_show_it_as_text(browser, shared):
    with watched_page(browser, viewport={"width": 1600, "height": 1200}) as page:
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(shared.link)
        page.get_by_text(marked("project")).wait_for()
        expect(page.locator(".account")).to_contain_text(marked("manager"))
        look_everywhere(page)
        click(page, "Open", exact=True)
        page.get_by_role("button", name="Add files").wait_for()
        settle(page)
        rows = [*corpus.records(3, 3), {"id": "3-0", "title": "Same ID", "text": "other"}]
        page.locator("input.files").first.set_input_files(file_of(shared.folder, "more", rows))
        page.get_by_text("Do the first items look right?").wait_for()
        look_everywhere(page)
        click(page, "Import", exact=True)
        page.get_by_role("status").filter(has_text=marked("more.jsonl: ")).wait_for()
        for name in page.get_by_test_id("stTopNavLink").all_inner_texts():
            visit(page, name)
            expect(page.locator(".heading h1")).to_have_text(name.split()[-1])
            expect(project_menu(page)).to_have_value(marked("project"))
            if name.endswith("Tag"):
                expect(page.locator("[data-row]")).to_contain_text(MARKUP)
                page.keyboard.type("synonym")
                page.get_by_text(marked("note")).first.wait_for()
            look_everywhere(page)
        page.get_by_text(f"{marked('tagger')}: {marked('flag')}").wait_for()
        visit(page, "Audit")
        with page.expect_download() as download:
            click(page, "Download the quality report")
        page.set_content(download.value.path().read_text())
        expect(page.locator("body")).to_contain_text(marked("project"))
        assert_plain(page)
    assert not [url for url in asked if url.endswith("/canary")]


def test_every_table_export_holds_it_as_text(shared, tmp_path):
    for name in ("csv", "xlsx", "jsonl"):
        shared.project.export(name, tmp_path / f"all.{name}")
    with (tmp_path / "all.csv").open(encoding="utf-8-sig", newline="") as file:
        cells = [cell for row in csv.reader(file) for cell in row if MARKUP in cell]
    assert cells
    assert not [cell for cell in cells if cell.startswith("=")]
    sheet = openpyxl.load_workbook(tmp_path / "all.xlsx").active
    cells = [cell for row in sheet for cell in row if MARKUP in str(cell.value)]
    assert {cell.data_type for cell in cells} == {"s"}
    first = json.loads((tmp_path / "all.jsonl").read_text().splitlines()[0])
    assert first["id"] == marked("0-0")
