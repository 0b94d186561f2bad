import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from mlrej.project import Cut, Home
from mlrej_ui.paths import SAMPLES
from testkit import corpus
from testkit.harness import Server, free_port, watched_page
from testkit.journey import (
    choose,
    click,
    create,
    drag,
    figures,
    project_menu,
    settle,
    tag,
    upload,
    visit,
)
from tests.project.steps import NEW, add, batch, work


@pytest.fixture
def project(home):
    project = home.create("Pages")
    add(project, corpus.records(600))
    add(project, corpus.records(NEW, seed=1, labelled=False))
    return project


@pytest.fixture
def open_page(page, server, project):
    return lambda name: page.goto(f"{server.url}/{name}?project={project.id}")


def test_a_project_is_renamed_deleted_and_brought_back(page, open_page, project):
    open_page("")
    page.get_by_text("Rename or delete").click()
    page.get_by_label("Name", exact=True).fill("Renamed")
    click(page, "Rename", exact=True)
    expect(project_menu(page)).to_have_value("Renamed")
    click(page, "Delete project")
    page.get_by_text("Deleted projects").click()
    page.locator(f".st-key-restore-{project.id} button").click()
    expect(page.locator(".card", has_text="Renamed")).to_contain_text("800 items")


def test_a_wrong_guess_is_corrected_and_bad_input_explained(page, server, home, tmp_path):
    page.goto(server.url)
    create(page, "Guess")
    (empty := tmp_path / "empty.csv").write_text("")
    page.locator("input.files").set_input_files(empty)
    expect(page.get_by_role("alert").filter(has_text="empty.csv")).to_be_visible()
    (path := tmp_path / "in.csv").write_text("id,shelf,text,labels\n1,A7,one,x\n2,B9,two,y\n")
    page.locator("input.files").set_input_files(path)
    page.get_by_text("Correct how it is read").click()
    choose(page, "ID column", "shelf")
    settle(page)
    click(page, "Import", exact=True)
    page.get_by_role("status").filter(has_text="2 items added").wait_for()
    project = home.open(page.url.split("project=")[1])
    assert [result.item.id for result in project.results()] == ["A7", "B9"]


def test_training_can_be_cancelled(page, open_page, project):
    add(project, corpus.records(40_000, seed=3))
    open_page("train")
    click(page, "Train", exact=True)
    click(page, "Cancel")
    expect(page.get_by_role("button", name="Train", exact=True)).to_be_enabled()
    assert (project.job("train").state().status, project.models.history()) == ("idle", [])


def test_a_target_is_promised_audited_and_reported(page, open_page, project):
    project.train()
    open_page("trade-off")
    choose(page, "Start from", "An F to reach")
    page.get_by_label("At least").fill("0.9999")
    page.keyboard.press("Enter")
    page.get_by_text("out of reach").wait_for()
    expect(page.get_by_role("slider").first).to_have_value("200")
    page.get_by_label("At least").fill("0.7")
    page.keyboard.press("Enter")
    page.get_by_text("if these items are like the labelled ones. To find out").wait_for()
    page.get_by_text("F 0.7 or more").wait_for()
    settle(page)
    page.locator(".st-key-send button").click()
    page.wait_for_url(re.compile("/(tag|audit)"))
    assert batch(project).cut.target == 0.7
    visit(page, "Audit")
    click(page, "Draw the sample")
    page.get_by_text("Audit: no suggestions").wait_for()
    visit(page, "Export")
    page.get_by_text("The review is under way").wait_for()
    work(project)
    visit(page, "Audit")
    page.get_by_text("The target of F 0.7 was met.").wait_for()
    with page.expect_download() as download:
        click(page, "Download the quality report")
    measured = project.audit(batch(project)).result().f.estimate
    assert f"{measured:.3f}" in download.value.path().read_text()


def test_a_test_part_is_measured_in_either_average(page, open_page, project):
    project.batches.hold_out(0.3)
    project.train()
    open_page("trade-off")
    assert "measured" in drag(page, 30)["F, automatic items"][1]
    choose(page, "Measure quality over", "macro")
    click(page, "All the figures")
    page.get_by_text("Labels left out").wait_for()
    assert figures(page)["Items to review"] == ["54", "of 180"]


def test_the_recommended_mode_starts_a_review_by_hours(page, open_page, project):
    project.train()
    open_page("trade-off")
    page.get_by_text("Compare ways of reviewing").click()
    page.get_by_text("recommended", exact=True).wait_for()
    page.get_by_text("Both, whichever").click()
    settle(page)
    page.locator(".st-key-send button").click()
    page.wait_for_url(re.compile("/tag"))
    assert batch(project).cut.mode == "hybrid"
    assert project.questions.count().waiting


def test_retraining_while_tagging_is_applied_only_on_request(page, open_page, project):
    project.send_to_review(batch(project), Cut(project.train().id, 0.3))
    open_page("tag")
    tag(page, 3)
    click(page, "Retrain with the new tags")
    click(page, "A new model is ready")
    page.get_by_text("no longer need review").wait_for()
    assert batch(project).cut.model == 1
    click(page, "Use the new model")
    page.get_by_role("button", name="Next:").wait_for()
    assert batch(project).cut.model == 2


def test_starting_from_a_list_of_labels(page, server, home, tmp_path):
    page.goto(server.url)
    create(page, "Nothing")
    upload(page, corpus.write(tmp_path / "new.jsonl", corpus.records(NEW, 1, labelled=False)))
    click(page, "Next: label a few")
    click(page, "List the labels")
    page.get_by_label("Type or paste").fill("\n".join([*corpus.LABELS, "Art."]))
    click(page, "Add these labels")
    click(page, "Merge into the first")
    page.get_by_text("Merged into").wait_for()
    click(page, "Next: train")
    click(page, "Tag a first batch")
    page.get_by_text("First batch:").wait_for()
    project = home.open(page.url.split("project=")[1])
    assert (len(project.labels.all()), project.queue.count().waiting) == (5, 20)


def test_a_failed_download_offers_the_built_in_features(page, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    project = Home(tmp_path).create("Offline")
    project.import_files([SAMPLES / "pictures.zip"])
    with Server(tmp_path) as server:
        page.goto(f"{server.url}/train?project={project.id}")
        click(page, "Train", exact=True)
        click(page, "Train with the built-in features")
        page.get_by_role("slider").wait_for()
    assert project.models.required().settings.encoder == "none"


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_keyboard_alone_leads_to_the_review(browser, server, project, theme):
    def reach(target):
        target.wait_for()
        settle(page)
        ours = {"include": ["[data-testid^=stBidiComponent]", ".heading"]}
        faults = Axe().run(page, ours).response["violations"]
        assert [each["id"] for each in faults if each["impact"] in ("serious", "critical")] == []
        for _ in range(60):
            if target.evaluate("each => each.matches(':focus')"):
                return
            page.keyboard.press("Tab")
        pytest.fail("out of the keyboard's reach")

    with watched_page(browser, color_scheme=theme, viewport={"width": 1024, "height": 768}) as page:
        page.goto(f"{server.url}/?project={project.id}")
        reach(page.get_by_role("button", name="Next: train"))
        page.keyboard.press("Enter")
        reach(page.get_by_role("slider"))
        for _ in range(2):
            page.keyboard.press("ArrowRight")
        reach(page.get_by_role("button", name="Send 42 items"))
        page.keyboard.press("Enter")
        tag(page, 1)
