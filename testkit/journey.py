"""The whole job as a librarian does it, step by step."""

import csv
import re

from playwright.sync_api import expect


def click(page, name, exact=False):
    page.get_by_role("button", name=name, exact=exact).click()


def visit(page, name):
    page.get_by_role("link", name=name).click()


def settle(page):
    """Wait until the page's script has run to its end."""
    page.wait_for_timeout(300)
    expect(page.get_by_test_id("stApp")).to_have_attribute("data-test-script-state", "notRunning")


def choose(page, label, option):
    settle(page)
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option).click()


def project_menu(page):
    return page.get_by_role("combobox", name="Open project")


def create(page, name):
    page.get_by_label("Project name").fill(name)
    click(page, "Create project")
    page.get_by_role("button", name="Add files").wait_for()


def upload(page, path, test=False):
    page.locator("input.files").set_input_files(path)
    page.get_by_text("Do the first items look right?").wait_for()
    if test:
        page.get_by_text("Use as a test part").click()
        settle(page)
    click(page, "Import", exact=True)
    page.get_by_role("status").filter(has_text=f"{path.name}: ").wait_for()


def figures(page):
    """The tiles under the slider: label -> (value, note)."""
    read = "tiles => tiles.map(tile => [...tile.children].map(part => part.textContent))"
    return {label: rest for label, *rest in page.locator("dl > div").evaluate_all(read)}


def marker(page):
    return page.locator(".mark-rule.role-mark line").bounding_box()["x"]


def drag(page, percent):
    """Drag the slider, and return the figures as they were before it was let go."""
    slider = page.get_by_role("slider", name="r_max")
    page.locator(".mark-rule.role-mark line").wait_for(state="attached")
    settle(page)
    box, step = slider.bounding_box(), int(slider.input_value())
    x, y = box["x"] + 8 + (box["width"] - 16) * step / 200, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    while (step := int(slider.input_value())) != 2 * percent:
        x += (2 * percent - step) * box["width"] / 250
        page.mouse.move(x, y)
    during = figures(page)
    page.mouse.up()
    return during


def tag(page, count):
    """Press Enter where the suggestions are ticked, and tick the first where none is."""
    progress = page.locator(".progress span")
    page.get_by_role("button", name="Save and next").wait_for()
    page.wait_for_timeout(800)
    done, total = re.match(r"([\d,]+) of ([\d,]+)", progress.inner_text()).groups()
    for n in range(1, count + 1):
        page.get_by_role("button", name="Save and next").wait_for()
        page.keyboard.press("Enter")
        if page.get_by_text("Nothing is ticked").is_visible():
            page.keyboard.press("1")
            page.keyboard.press("Enter")
        expect(progress).to_contain_text(f"{int(done) + n} of {total}")
    page.get_by_text("All saved").wait_for()


def export(page):
    visit(page, "Export")
    choose(page, "Format", "CSV")
    settle(page)
    click(page, "Export", exact=True)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def review_and_export(page, server):
    """From the Trade-off page: drag to 20%, tag 20, restart the server and export."""
    at_zero, left = drag(page, 0), marker(page)
    at_twenty = drag(page, 20)
    assert marker(page) > left
    click(page, f"Send {at_twenty['Items to review'][0]} items to review")
    tag(page, 20)
    server.kill()
    server.start()
    page.reload()
    return at_zero, at_twenty, export(page)
