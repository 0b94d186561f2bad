"""Coming back to Trade-off, Train and Audit once review has begun."""

import re

import pytest
from playwright.sync_api import expect

from mlrej.project import Cut
from mlrej.settings import Settings
from testkit import corpus
from testkit.journey import choose, click, drag, figures, settle, visit
from tests.project.steps import NEW, add, batch, tag, work


@pytest.fixture
def project(home):
    project = home.create("Returning")
    add(project, corpus.records(600))
    add(project, corpus.records(NEW, seed=1, labelled=False))
    project.train()
    return project


@pytest.fixture
def open_page(page, server, project):
    def open_page(name):
        page.goto(f"{server.url}/{name}?project={project.id}")
        page.locator(".heading").wait_for()
        settle(page)

    return open_page


def test_hours_plan_the_work_that_is_left_and_every_page_agrees(page, open_page, project):
    project.send_to_review(batch(project), Cut(1, 0.5))
    work(project, 60)
    open_page("trade-off")
    page.get_by_role("slider").wait_for()
    tiles = figures(page)
    assert (tiles["Items to review"], tiles["Automatic items"][0]) == (["40", "60 done"], "100")
    visit(page, "Tag")
    page.get_by_text(f"60 of 100 items · about {tiles['Time to review'][0]} left").wait_for()
    visit(page, "Export")
    page.get_by_text("60 tagged 40 for review 100 automatic").wait_for()
    visit(page, "Collection")
    expect(page.get_by_test_id("stMetric").filter(has_text="by people")).to_contain_text("660")
    visit(page, "Trade-off")
    choose(page, "Start from", "The hours I have")
    page.get_by_label("Hours").fill("0.3")
    page.keyboard.press("Enter")
    page.get_by_text("about 18 minutes").wait_for()
    settle(page)
    more = int(figures(page)["Items to review"][0])
    click(page, f"Send {more} more items")
    page.wait_for_url(re.compile("/tag"))
    assert project.queue.count() == (60, more)


def test_a_goal_and_its_verdict_outlast_a_return(page, open_page, project):
    project.send_to_review(batch(project), Cut(1, 0.3, target=0.75))
    project.audit(batch(project)).draw(NEW)
    work(project)
    open_page("trade-off")
    expect(page.get_by_label("At least")).to_have_value("0.750")
    click(page, "Go to Export")
    page.wait_for_url(re.compile("/export"))
    visit(page, "Audit")
    page.get_by_text("The target of F 0.75 was met.").wait_for()


def test_a_review_is_ended_on_export_and_taken_up_again(page, open_page, project):
    project.send_to_review(batch(project), Cut(1, 0.2, min_quality=0.9))
    open_page("trade-off")
    page.get_by_role("button", name="Go on tagging").wait_for()
    visit(page, "Export")
    left = re.search(r"leaves (\d+) unlabelled", page.get_by_text("Still waiting").inner_text())[1]
    click(page, "End the review now")
    page.get_by_text(f"finished, with {left} items left unlabelled").wait_for()
    click(page, "Review them too")
    click(page, f"Send {left} items to review")
    page.wait_for_url(re.compile("/tag"))
    assert project.queue.count().waiting == int(left)


def test_a_promise_goes_when_the_slider_falls_short(page, open_page, project):
    open_page("trade-off")
    choose(page, "Start from", "An F to reach")
    page.get_by_label("At least").fill("0.9999")
    page.keyboard.press("Enter")
    best = re.search(r"promised is ([\d.]+),", page.get_by_text("out of reach").inner_text())[1]
    page.get_by_label("At least").fill(best)
    page.keyboard.press("Enter")
    page.get_by_text("should give F").wait_for()
    drag(page, 2)
    page.get_by_text("nothing is promised at 2.0%").wait_for()
    expect(page.get_by_text("should give F")).to_have_count(0)


def test_a_browsing_review_has_one_length_and_stays_chosen(page, open_page, project):
    open_page("trade-off")
    page.get_by_text("Compare ways of reviewing").click()
    page.get_by_text("Answer yes-or-no questions").click()
    settle(page)
    button = page.get_by_role("button", name="of review")
    length = re.search(r"Start (.*) of", button.inner_text())[1]
    button.click()
    page.get_by_text(f"{length} left").wait_for()
    visit(page, "Trade-off")
    page.get_by_text(f"{length} of review left").wait_for()
    expect(page.get_by_role("radio", name="Browsing")).to_be_checked()


def test_a_finished_batch_keeps_its_model_until_the_change_is_seen(page, open_page, project):
    project.send_to_review(batch(project), Cut(1, 0.1))
    work(project)
    project.use_model(project.train(Settings("paper")))
    open_page("trade-off")
    page.get_by_role("combobox", name="Model").wait_for()
    expect(page.get_by_text("would get other labels")).to_have_count(0)
    choose(page, "Model", "now in use")
    page.get_by_text(re.compile(r"[1-9]\d* automatic items would get other labels")).wait_for()


def test_a_failure_stays_where_it_happened_and_a_skip_is_explained(page, open_page, project):
    project.send_to_review(batch(project), Cut(1, 0.1))
    add(project, corpus.records(30, seed=2, labelled=False))
    project.label()
    project.send_to_review(project.batches.all()[1], Cut(1, 0))
    project.audit(batch(project)).draw(6)
    for row in project.audit(batch(project)).order[1:6].tolist():
        tag(project, row)
    project.job("train").start("train_to_compare", scorer="lost")
    open_page("compare")
    page.get_by_role("alert").filter(has_text="Unknown scorer").wait_for()
    for name in ("train", "tag", "audit"):
        open_page(name)
        expect(page.get_by_text("Unknown scorer")).to_have_count(0)
    page.get_by_text("5 tagged items will count once the skipped").wait_for()
