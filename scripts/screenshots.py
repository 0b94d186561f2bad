"""Redraws the manual's pictures from the samples: python -m scripts.screenshots."""

import io
import tempfile
from pathlib import Path

from PIL import Image

from mlrej.project import Home
from mlrej.reject.time_model import TimeModel
from testkit.harness import Server, chromium, watched_page
from testkit.journey import click, drag, settle, tag, visit

IMAGES = Path(__file__).parents[1] / "docs" / "images"
WINDOW = {"width": 1200, "height": 740}
PHONE = {"viewport": {"width": 390, "height": 740}, "has_touch": True, "is_mobile": True}


def picture(page):
    return Image.open(io.BytesIO(page.screenshot())).convert("RGB")


def still(page):
    settle(page)
    page.mouse.move(0, 0)
    page.wait_for_timeout(2500)
    return picture(page)


def save(image, name):
    image.quantize(palette=image.quantize(256)).save(IMAGES / f"{name}.png", optimize=True)


def save_animation(frames, name):
    """`frames` holds pictures with their milliseconds. One palette keeps the file small."""
    pictures, times = zip(*frames, strict=True)
    palette = side_by_side(pictures[::4]).quantize(200)
    first, *rest = (each.quantize(palette=palette, dither=Image.Dither.NONE) for each in pictures)
    first.save(IMAGES / f"{name}.gif", save_all=True, append_images=rest, duration=times, loop=0)


def side_by_side(pictures, gap=24):
    width, height = pictures[0].size
    sheet = Image.new("RGB", ((width + gap) * len(pictures) - gap, height), "#e4e6ea")
    for n, each in enumerate(pictures):
        sheet.paste(each, (n * (width + gap), 0))
    return sheet


def open_sample(page, url, sample):
    page.goto(url)
    click(page, sample)
    page.get_by_role("button", name="Next: train").wait_for()


def train(page):
    click(page, "Next: train")
    page.locator(".cut li").first.wait_for(timeout=600_000)


def sliding(page):
    drag(page, 5)
    yield still(page), 1500
    slider = page.get_by_role("slider")
    for percent in [*range(7, 50, 2), *range(47, 20, -3), 20]:
        slider.evaluate(
            "(input, step) => { input.value = step; input.dispatchEvent(new Event('input')) }",
            2 * percent,
        )
        page.wait_for_timeout(100)
        yield picture(page), 900 if percent == 49 else 130
    slider.dispatch_event("change")
    yield still(page), 1800


def tagging(page, items=4):
    for _ in range(items):
        page.locator(".why li").first.wait_for()
        yield still(page), 1500
        tag(page, 1)


def catalogue(page, url, home):
    page.goto(url)
    save(still(page), "start")
    open_sample(page, url, "Sample catalogue")
    save(still(page), "collection")
    train(page)
    frames = list(sliding(page))
    click(page, "items to review")
    frames += tagging(page)
    save(frames[-1][0], "tag")
    save_animation(frames, "tour")

    [project] = home.listing().projects
    project.times = TimeModel()  # Or the time saved would be told at this script's pace.
    tag(page, project.queue.count().waiting)
    click(page, "Go to Export")
    page.locator(".outcome").wait_for()
    save(still(page), "export")


def pictures(browser, page, url):
    open_sample(page, url, "Sample pictures")
    train(page)
    drag(page, 30)
    save(still(page), "trade-off")
    click(page, "items to review")
    page.locator("[data-row]").wait_for()
    with watched_page(browser, **PHONE) as phone:
        screens = []
        for name, shown in (("trade-off", ".cut"), ("tag", "[data-row]"), ("browse", ".chips")):
            phone.goto(page.url.replace("/tag?", f"/{name}?"))
            phone.locator(shown).first.wait_for()
            screens.append(still(phone))
        save(side_by_side(screens), "phone")
    visit(page, "Browse")
    page.locator(".chips").first.wait_for()
    save(still(page), "gallery")
    visit(page, "Trade-off")
    page.get_by_text("Compare ways of reviewing").click()
    page.get_by_text("Answer yes-or-no questions").click()
    settle(page)
    click(page, "of review")
    page.get_by_text("Which of these").wait_for()
    save(still(page), "browse")


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home,
        Server(home) as server,
        chromium() as browser,
        watched_page(browser, viewport=WINDOW) as page,
    ):
        catalogue(page, server.url, Home(Path(home)))
        pictures(browser, page, server.url)
