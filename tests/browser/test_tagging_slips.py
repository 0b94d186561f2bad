"""Slips of the hand and changes of mind on the Tag page lose nothing and save nothing unseen."""

from playwright.sync_api import expect

from mlrej.project.tags import Answer, NewAnswers, Question
from mlrej.project.workflows.training_items import start_first_batch
from mlrej.vocabulary import Label
from testkit import corpus
from testkit.harness import watched_page
from tests.browser.reviewing import (
    assert_accessible,
    double_click,
    likely,
    names,
    open_tag_page,
    press,
    queued,
    saved,
    shows,
    stored,
    ticked,
    under_review,
)
from tests.project.steps import add, batch


def button(page, name):
    return page.get_by_role("button", name=name)


def add_label(page, name):
    page.keyboard.type(name)
    expect(page.locator("[aria-selected=true] .name")).to_have_text(name)
    press(page, "Enter")


def test_ticked_labels_are_never_out_of_sight_unsaid(page, server, home):
    project = under_review(home)
    project.labels.add(Label(f"subject {n:02}") for n in range(28))
    first = project.queue.lease()[0]
    others = sorted(set(project.batches.rows(first.batch).tolist()) - set(queued(project)))
    project.queue.add(others[:2], first.batch, "audit")
    project.labels.add(Label(f"{n} {'long name ' * 9}") for n in range(7))
    page.set_viewport_size({"width": 1366, "height": 650})
    open_tag_page(page, server, project)
    expect(page.locator(".rows .name")).to_have_count(40)
    press(page, "1", "ArrowUp", "ArrowUp", "Space")
    press(page, "Enter")
    shows(page, others[1])
    assert page.locator(".rows").evaluate("list => list.scrollTop") == 0
    expect(page.locator(".unseen")).to_be_hidden()
    press(page, "1", "ArrowUp", "ArrowUp", "Space")
    expect(page.locator(".unseen")).to_contain_text(names(page)[0])
    assert_accessible(page)


def test_the_search_takes_letters_after_a_dialog_is_closed_by_mouse(page, server, home):
    open_tag_page(page, server, under_review(home))
    for key, closer in (("?", "Close"), ("<", "Close"), ("!", "Close"), ("!", "Flag the item")):
        press(page, key)
        page.locator("dialog h2").click()
        button(page, closer).click()
        page.keyboard.type("coi")
        assert page.get_by_role("combobox", name="Find a label").input_value() == "coi"
        press(page, "Escape")


def test_a_double_click_does_not_reach_the_next_item_or_screen(page, server, home):
    project = under_review(home, 80)
    rows = queued(project)
    questions = [(project.labels.find("art"), Question(row, 0.5, False)) for row in rows[10:]]
    project.questions.replace(batch(project).id, questions)
    open_tag_page(page, server, project)
    for pause in (0, 300):
        double_click(page, button(page, "Save and next"), pause)
    double_click(page, button(page, "Skip"), 300)
    assert (set(stored(project)), queued(project)[0]) == (set(rows[:2]), rows[3])
    page.keyboard.type("new label")
    double_click(page, page.get_by_role("option"), 300)
    assert ticked(page) == likely(project, rows[3]) | {"new label"}
    button(page, "Yes-or-no questions").click()
    for pause in (0, 300):
        double_click(page, button(page, "Confirm"), pause)
    assert project.questions.count().done == 48


def test_answers_are_corrected_after_a_reload_and_start_a_later_tag(page, server, home):
    project = under_review(home)
    row, other = queued(project)[:2]
    guess, missed = min(likely(project, row)), min(set(corpus.LABELS) - likely(project, row))
    project.queue.replace(batch(project).id, [row])
    project.questions.replace(
        batch(project).id, [(project.labels.find(missed), Question(other, 0.5, False))]
    )
    project.questions.save(NewAnswers("a", guess, [Answer(row, False, True)]))
    project.questions.save(NewAnswers("b", missed, [Answer(n, False, False) for n in (row, other)]))
    open_tag_page(page, server, project)
    assert ticked(page) == likely(project, row) - {guess}

    button(page, "Yes-or-no questions").click()
    press(page, "<")
    page.locator(".trail button").first.click()
    page.locator(f"[data-tile='{row}'] input").press("Space")
    assert_accessible(page)
    press(page, "Enter")
    saved(page)
    given = project.questions.answers()
    assert (given[row][missed].yes, given[other][missed].yes) == (True, False)

    button(page, "Whole items (1)").click()
    expect(page.locator(".rows label", has_text="answered yes")).to_contain_text(missed)
    button(page, "Save and next").click()
    saved(page)
    assert stored(project) == {row: likely(project, row) - {guess} | {missed}}


def test_a_second_tab_or_browser_replaces_no_tag_unasked(browser, page, server, home):
    project = under_review(home)
    rows = queued(project)
    second_tab = page.context.new_page()
    with watched_page(browser) as elsewhere:
        for each in (page, second_tab, elsewhere):
            open_tag_page(each, server, project)
            each.route("**/sync", lambda route: route.abort())
        press(page, "0", "Enter", "0", "Enter")
        expect(second_tab.locator("[data-row]")).to_have_attribute(
            "data-row", str(rows[2]), timeout=15_000
        )
        page.unroute("**/sync")
        saved(page)

        press(elsewhere, "Enter", "Enter")
        elsewhere.unroute("**/sync")
        expect(button(elsewhere, "Use this instead")).to_have_count(2)
        assert stored(project) == {rows[0]: set(), rows[1]: set()}
        double_click(elsewhere, button(elsewhere, "Use this instead").first, 300)
        button(elsewhere, "Keep the earlier").click()
        saved(elsewhere)
    assert stored(project) == {rows[0]: likely(project, rows[0]), rows[1]: set()}


def test_undo_keeps_the_digits_and_takes_back_skips_and_mistyped_labels(page, server, home):
    project = home.create("First batch")
    add(project, corpus.records(20, labelled=False))
    project.labels.add(map(Label, ["birds", "coins", "drama"]))
    start_first_batch(project, 100)
    rows = queued(project)
    open_tag_page(page, server, project)
    expect(page.locator(".rows .name")).to_have_count(3)
    press(page, "3", "Enter")
    add_label(page, "atr")
    press(page, "Enter", "ArrowRight")
    saved(page)
    open_labels = ["birds", "coins", "drama", "atr"]
    assert names(page) == open_labels
    for row in (rows[2], rows[1], rows[0]):
        press(page, "Control+z")
        assert page.locator("[data-row]").get_attribute("data-row") == str(row)
        assert names(page)[:3] == open_labels[:3]
    saved(page)
    assert [each.name for each in project.labels.all()] == open_labels[:3]
    assert set(queued(project)[:3]) == set(rows[:3])

    # A change to an earlier tag is saved or dropped on purpose.
    press(page, "Enter", "ArrowLeft", "1", "ArrowRight")
    expect(page.locator(".message")).to_contain_text("Save the change")
    shows(page, rows[0])
    press(page, "Enter")
    saved(page)
    assert stored(project) == {rows[0]: {"birds", "drama"}}


def test_a_few_labels_keep_their_digits_whatever_the_model_suggests(page, server, home):
    project = under_review(home)
    open_tag_page(page, server, project)
    for row in queued(project)[:4]:
        shows(page, row)
        assert (names(page), ticked(page)) == (sorted(corpus.LABELS), likely(project, row))
        press(page, "Enter")
