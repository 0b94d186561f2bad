import io

from PIL import Image
from playwright.sync_api import expect

from mlrej.formats import ReadOptions
from mlrej.project import Cut
from mlrej.project.workflows.training_items import start_first_batch
from mlrej.vocabulary import Label
from testkit import corpus
from tests.browser.reviewing import (
    LAPTOP,
    assert_accessible,
    likely,
    names,
    open_tag_page,
    press,
    queued,
    saved,
    shows,
    stored,
    suggested,
    under_review,
    until,
    with_pictures,
)
from tests.project.steps import add, batch

MARKUP = '<img src="http://127.0.0.1:1/x" onerror="null.x"> ![](x) __init__ =1+1'
SET_HIDDEN = """hidden => {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
}"""


def search(page, words, first):
    page.keyboard.type(words)
    expect(page.locator("[aria-selected=true] .name")).to_have_text(first)


def test_tagging_by_keyboard(page, server, home):
    project = under_review(home)
    project.labels.add(Label(f"subject {n}") for n in range(5))
    rows = queued(project)
    open_tag_page(page, server, project)
    assert names(page) == [each.label for each in suggested(project, rows[0])]
    press(page, "Enter")

    # An unticked suggestion stays in view, in place.
    before = names(page)
    press(page, "1", str(len(before)))
    assert names(page) == before
    press(page, "Enter", "0", "0", "Enter")
    expect(page.locator(".message")).to_contain_text("Nothing is ticked")
    shows(page, rows[2])
    press(page, "0", "Enter", "ArrowRight", "Enter")
    shows(page, rows[5])
    press(page, "Control+z")
    shows(page, rows[4])
    press(page, "!")
    page.keyboard.type("cover is torn, 2 copies\n")
    saved(page)
    expected = {
        rows[0]: likely(project, rows[0]),
        rows[1]: likely(project, rows[1]) ^ {before[0], before[-1]},
        rows[2]: set(),
    }
    assert stored(project) == expected
    assert queued(project) == [*rows[4:], rows[3]]
    assert [(each.item, each.note) for each in project.flags.open()] == [
        (rows[4], "cover is torn, 2 copies")
    ]
    expect(page.locator(".progress")).to_contain_text("3 of 40 items · about")
    first = project.tags.standing()[rows[0]][0]
    assert set(first.suggested) == expected[rows[0]]
    assert first.seconds > 0

    # A later visit goes back to the same tags, corrects one, and takes the correction back.
    open_tag_page(page, server, project)
    for row in (rows[2], rows[1]):
        press(page, "ArrowLeft")
        shows(page, row)
    press(page, "0", "Enter")
    shows(page, rows[4])
    saved(page)
    assert stored(project) == expected | {rows[1]: set()}
    press(page, "Control+z", "<")
    page.keyboard.type(project.items.get([rows[0]])[0].text[:40].upper())
    expect(page.locator(".trail button")).to_have_count(1)
    press(page, "Tab", "Enter")
    shows(page, rows[0])
    saved(page)
    assert stored(project) == expected


def test_tagging_by_mouse_to_the_end(page, server, home):
    project = under_review(home, 4)
    rows = queued(project)
    open_tag_page(page, server, project)

    def click(*buttons):
        for name in buttons:
            page.get_by_role("button", name=name).click()

    last = names(page)[-1]
    page.get_by_role("checkbox", name=last).click()
    click("Save and next", "Skip", "Save and next", "Undo")
    shows(page, rows[2])
    page.get_by_text("No label applies").click()
    click("Save and next")
    # The clicked button does not keep the keyboard.
    click("Back", "Forward")
    expect(page.get_by_role("combobox", name="Find a label")).to_be_focused()
    press(page, "Enter")
    shows(page, rows[1])
    click("Save and next", "Go to Export")
    page.wait_for_url("**/export*")
    changed = {rows[0]: likely(project, rows[0]) ^ {last}, rows[2]: set()}
    assert stored(project) == {row: likely(project, row) for row in rows} | changed


def test_the_search_reaches_every_label_and_enter_does_what_it_says(page, server, home):
    project = under_review(home)
    cars = Label("Automobiles", synonyms=("Cars",), broader=("Vehicles",), note="Not lorries.")
    others = ["Carpets", "Économie", "Łódź", "Straße", "007", "NA", "History, Modern"]
    project.labels.add([cars, *map(Label, others), *(Label(f"Term {n}") for n in range(3000))])
    rows = queued(project)
    open_tag_page(page, server, project)

    # With the focus outside any field, r and c are still not Streamlit's.
    page.locator(".item").click()
    search(page, "cars", "Automobiles")
    expect(page.get_by_role("option").first).to_contain_text(
        "for “Cars” · broader: VehiclesNot lorries."
    )
    expect(page.get_by_role("button", name="Save and next")).to_be_hidden()
    press(page, "Enter")
    wanted = {
        "ECONOMIE": "Économie",
        "lodz": "Łódź",
        "strasse": "Straße",
        " 007": "007",
        "na": "NA",
        "modern hist": "History, Modern",
        "rm 2999": "Term 2999",
        "Brand new": "Brand new",
    }
    for words, name in wanted.items():
        search(page, words, name)
        press(page, "Enter")
    search(page, "carp", "Carpets")
    press(page, "Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    shows(page, rows[0])
    press(page, "Enter")
    saved(page)
    assert stored(project) == {
        rows[0]: likely(project, rows[0]) | {"Automobiles", *wanted.values()}
    }

    project.labels.closed = True
    page.keyboard.type("unheard of")
    expect(page.locator(".results")).to_contain_text("the vocabulary is closed")
    press(page, "Enter", "Escape", "Enter")
    saved(page)
    assert stored(project)[rows[1]] == likely(project, rows[1])


def test_an_audit_is_blind_and_a_new_cut_is_picked_up(page, server, home):
    project = under_review(home, 160, r_max=0.2)
    project.labels.add(Label(f"subject {n:02}") for n in range(25))
    open_tag_page(page, server, project)
    expect(page.locator("mark").first).to_be_visible()
    [item] = project.items.get(queued(project)[:1])
    assert set(page.locator(".text mark").all_inner_texts()) < set(item.text.split())
    expect(page.locator(".text")).to_have_text(item.text)
    expect(page.locator(".why li")).to_have_count(3)
    assert_accessible(page)

    project.send_to_review(batch(project), Cut(project.models.required().id, 0))
    project.audit(batch(project)).draw(2)
    rows = queued(project)
    with page.expect_response(lambda got: "/sync" in got.url and got.json()["cards"]) as answer:
        shows(page, rows[0])
    assert [card["suggestions"] for card in answer.value.json()["cards"]] == [[], []]
    expect(page.locator(".rows .name")).to_have_text([each.name for each in project.labels.all()])
    expect(page.locator(".why")).to_be_hidden()
    assert_accessible(page)

    # There are more labels than digits: the arrows reach the rest.
    page.wait_for_timeout(700)
    press(page, "ArrowUp", "ArrowUp", "Space", "Enter", "2", "Enter")
    page.get_by_role("button", name="See the audit results").wait_for()
    assert stored(project) == {rows[0]: {"subject 24"}, rows[1]: {"birds"}}
    assert {each.purpose for each in project.tags.recent()} == {"audit"}


def test_retraining_leaves_the_item_and_the_keyboard_alone(page, server, home):
    project = under_review(home)
    rows = queued(project)
    open_tag_page(page, server, project)
    press(page, "Enter", "5")
    page.get_by_role("button", name="Retrain with the new tags").click()
    expect(page.get_by_role("combobox", name="Find a label")).to_be_focused()
    page.get_by_role("button", name="A new model is ready").wait_for()
    last = names(page)[4]
    press(page, "Enter")
    saved(page)
    assert stored(project)[rows[1]] == likely(project, rows[1]) ^ {last}


def test_time_in_a_hidden_tab_is_left_out(page, server, home):
    project = under_review(home)
    open_tag_page(page, server, project)
    page.evaluate("() => { performance.now = () => window.clock; window.clock = 1e6; }")
    press(page, "Enter")
    for hidden, seconds in [(False, 3), (True, 600), (False, 2)]:
        page.evaluate(SET_HIDDEN, hidden)
        page.evaluate(f"clock += {seconds * 1000}")
    press(page, "Enter")
    saved(page)
    assert round(project.tags.recent()[0].seconds) == 5


def test_users_text_stays_text_in_the_dark_theme(page, server, home):
    project = home.create(MARKUP)
    long = MARKUP + " word" * 2000 + " the end"
    add(project, [{"id": MARKUP, "title": MARKUP, "text": long, MARKUP: MARKUP}])
    project.labels.add(
        [Label(MARKUP, synonyms=("alias " + MARKUP,), broader=(MARKUP,), note=MARKUP)]
    )
    start_first_batch(project, 100)
    page.set_viewport_size(LAPTOP)
    page.emulate_media(color_scheme="dark")
    open_tag_page(page, server, project)
    for part in (".item h2", ".item dd >> nth=0", ".item dt >> nth=0", ".rows .name"):
        expect(page.locator(part)).to_have_text(MARKUP)
    press(page, "End")
    expect(page.locator(".text")).to_have_text(long)
    search(page, "alias", MARKUP)
    assert_accessible(page)
    press(page, "Enter", "Enter", "<")
    expect(page.locator(".trail span")).to_have_text([MARKUP, MARKUP])
    assert_accessible(page)
    assert page.locator(".review img").count() == 0
    press(page, "Escape")
    page.get_by_role("button", name="Go to Export").wait_for()


def test_a_picture_is_shown_and_zooms(page, server, home):
    project = with_pictures(home, 2)
    start_first_batch(project, 100)
    page.set_viewport_size(LAPTOP)
    open_tag_page(page, server, project)
    picture = page.locator(".zoom img").first
    until(page, lambda: picture.evaluate("image => image.naturalWidth") == 900)
    assert_accessible(page)
    width = picture.bounding_box()["width"]
    press(page, "+")
    assert picture.bounding_box()["width"] > 1.5 * width
    picture.click(force=True)
    assert picture.bounding_box()["width"] == width

    address = f"{server.url}/api/projects/{project.id}/images"
    small = page.request.get(f"{address}/1?size=90")
    assert Image.open(io.BytesIO(small.body())).size == (90, 60)
    assert small.headers["cache-control"].startswith("private, max-age")
    for wrong in ("3", "x", "1?size=0", "9" * 30):
        assert page.request.get(f"{address}/{wrong}").status == 400


def test_a_row_of_features_shows_its_id_and_other_columns(page, server, home):
    project = home.create("Rows")
    table = project.folder.parent / "rows.csv"
    table.write_text("id,site,x,y\n0012345678,NA,0.5,1.5\n")
    project.import_files([table], ReadOptions(text_columns=(), feature_columns=("x", "y")))
    project.labels.add(map(Label, corpus.LABELS))
    start_first_batch(project, 100)
    open_tag_page(page, server, project)
    expect(page.locator(".features-item h2")).to_have_text("Item 0012345678")
    expect(page.locator(".item dl div").first).to_have_text("siteNA")
