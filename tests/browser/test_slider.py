"""The slider drives the chart's marker, also when another slider takes its place."""

import pytest
from playwright.sync_api import TimeoutError as PlaywrightTimeoutError
from playwright.sync_api import expect

from mlrej.project import Cut
from mlrej.project.workflows.account import statuses
from testkit import corpus
from testkit.journey import choose, click, drag, figures, marker, settle, visit
from tests.project.steps import NEW, add, batch


@pytest.fixture
def project(home):
    project = home.create("Slider")
    add(project, corpus.records(600))
    add(project, corpus.records(NEW, seed=1, labelled=False))
    return project


@pytest.fixture(autouse=True)
def close_if_frozen(page):
    """On a frozen page, the `page` fixture's own last check would wait for ever."""
    yield
    try:
        page.wait_for_function("true")
    except PlaywrightTimeoutError:
        page.close()
        raise


def expect_slider_and_chart_at(page, percent):
    """While the page reruns, an old slider can stand beside the new one."""
    step = str(2 * percent)
    for each in (page.get_by_role("slider", name="r_max"), page.locator(".vega-bindings input")):
        expect(each.first).to_have_value(step)
        expect(each).to_have_count(1)
        expect(each).to_have_value(step)
    settle(page)


def test_each_batch_keeps_its_own_position(page, server, project):
    project.send_to_review(batch(project), Cut(project.train().id, 0.25))
    add(project, corpus.records(80, seed=2, labelled=False))
    project.label()
    page.goto(f"{server.url}/trade-off?project={project.id}")
    expect_slider_and_chart_at(page, 20)

    for size, percent in [(NEW, 25), (80, 20), (NEW, 25)]:
        page.get_by_role("combobox", name="Batch").click()
        page.get_by_role("option", name=f"({size} items)").click()
        expect(page.locator("dl.more").filter(has_text=f"of {size}")).to_have_count(1)
        expect_slider_and_chart_at(page, percent)

    before = marker(page)
    assert drag(page, 40)["Items to review"] == ["80", "of 200"]
    assert marker(page) > before


def test_the_slider_works_after_a_training_ends_in_the_background(page, server, project):
    project.train()
    page.goto(f"{server.url}/trade-off?project={project.id}")
    expect_slider_and_chart_at(page, 20)
    project.train()

    # The move reruns the page, which finds the new model and starts a slider for it.
    page.get_by_role("slider", name="r_max").press("End")
    expect_slider_and_chart_at(page, 20)

    drag(page, 40)
    expect_slider_and_chart_at(page, 40)
    assert figures(page)["Items to review"] == ["80", "of 200"]


def test_the_benefit_and_the_items_at_the_cut_are_what_sending_gives(page, server, project):
    project.train()
    page.goto(f"{server.url}/trade-off?project={project.id}")
    drag(page, 35)
    benefit = page.locator(".benefit")
    expect(benefit).to_contain_text("130 done for you")
    expect(benefit).to_contain_text("70 for you to check")
    right, saved = (
        benefit.locator("small").first.inner_text(),
        benefit.locator("b").last.inner_text(),
    )
    read = "entries => entries.map(each => Number(each.dataset.item))"
    rows = page.locator(".cut li").evaluate_all(read)

    click(page, "Send 70 items")
    page.locator("[data-row]").wait_for()
    assert [each.item for each in project.queue.lease(size=70)][-2:] == rows[:2]
    assert statuses(project, batch(project), rows[2:]) == ["automatic"] * 4
    visit(page, "Export")
    ending = page.locator(".outcome")
    expect(ending).to_contain_text(f"130 done for you {right}")
    expect(ending.locator("b").last).to_have_text(saved)


def test_another_project_inherits_nothing_from_the_page(page, server, home, project):
    other = home.create("Another slider")
    add(other, corpus.records(600))
    add(other, corpus.records(80, seed=2, labelled=False))
    for each in (project, other):
        each.train()
    page.goto(f"{server.url}/trade-off?project={project.id}")
    drag(page, 60)
    with page.expect_event("load"):
        choose(page, "Open project", "Another slider")
    page.get_by_role("button", name="Send 16 items").wait_for()
    expect_slider_and_chart_at(page, 20)
