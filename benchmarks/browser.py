"""How quickly the pages answer in Chromium: python -m benchmarks.browser [--only NAME ...]

A step is timed inside the page, from the input event to a task after the first animation frame
in which its result is in the document, with every picture decoded.
"""

import argparse
import os
import random
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from benchmarks import data
from benchmarks.decided import table
from mlrej.collection import Item
from mlrej.formats import Report
from mlrej.project import Cut, Home
from mlrej.project.tags import NewTag
from mlrej.project.workflows.importing import Import
from mlrej.settings import Settings
from mlrej.vocabulary import Label
from testkit.harness import Server, chromium, watched_page
from testkit.journey import settle, visit

STEPS = 100
LABELS = 30_000
LARGE_BATCH = 200_000
PACE = 350
"""Milliseconds between items: faster than a person, and slow enough for "Show why" to run."""

WATCH = """([event, key, selector]) => {
    const root = selector.startsWith(".vega") ? document : window.frame;
    const state = () => Array.from(root.querySelectorAll(selector), (e) => e.outerHTML).join();
    window.step = new Promise((resolve) => {
        addEventListener(event, function start(input) {
            if (key && input.key !== key) return;
            removeEventListener(event, start, true);
            const look = () => {
                const pictures = root.querySelectorAll(".zoom img, .cell img");
                const decoded = Array.from(pictures).every((image) => image.alt);
                if (state() === before || !decoded) requestAnimationFrame(look);
                else setTimeout(() => resolve(performance.now() - input.timeStamp));
            };
            requestAnimationFrame(look);
        }, true);
    });
    const before = state();
}"""
FIRST_PAINT = """new MutationObserver((_, observer) => {
    if (!document.querySelector(".heading")) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => (window.painted = Date.now())));
}).observe(document, { childList: true, subtree: true })"""
PAGE_CHANGE = """(selector) => {
    const hosts = () => document.querySelectorAll("[data-testid^=stBidiComponent]");
    const roots = () => [document, ...Array.from(hosts(), (each) => each.shadowRoot ?? each)];
    window.step = new Promise((resolve, reject) => addEventListener("click", (input) => {
        setTimeout(reject, 60_000, new Error(`${selector} never appeared`));
        const look = () => roots().some((root) => root.querySelector(selector))
            ? setTimeout(() => resolve(performance.now() - input.timeStamp))
            : requestAnimationFrame(look);
        requestAnimationFrame(look);
    }, { capture: true, once: true }));
}"""
PAGES = {
    "Collection": ("Collection", "table.labels"),
    "Train": ("Train", ".notice.success"),
    "Trade-off, to its figures and slider": ("Trade-off", ".benefit b"),
    "Trade-off, to its curve": ("Trade-off", ".mark-line.role-mark path"),
    "Tag": ("Tag", "[data-row]"),
    "Export": ("Export", ".outcome"),
    "Browse": ("Browse", ".entry .chips"),
    "Labels": ("Labels", "table.labels"),
}
"""Each step's link, and what shows that its page is there."""
SYNCS = """performance.getEntriesByType("resource")
    .filter((each) => each.name.endsWith("/sync")).slice(1).map((each) => each.duration)"""


def timed(page, act, selector, event="keydown", key=None):
    page.evaluate(WATCH, [event, key, selector])
    act()
    return page.evaluate("step")


def prepared(home, name, train, new, **settings):
    project = home.create(name)
    unlabelled = [Item(each.id, each.title, each.text, None, each.photo) for each in new]
    Import(project, name).run([*train, *unlabelled], Report())
    project.train(Settings(**settings))
    return project


def cut(project, r_max, mode="tagging"):
    project.send_to_review(
        project.batches.all()[0], Cut(project.models.required().id, r_max, mode=mode)
    )


def large_vocabulary():
    """The library's real subject names, and synthetic pairs of them up to LABELS."""
    names = sorted({name for item in data.load("tib-gnd-en", "train") for name in item.labels})
    lots, chosen = random.Random(0), set(names[:LABELS])
    while len(chosen) < LABELS:
        chosen.add(" / ".join(lots.sample(names, 2)))
    return [Label(name, synonyms=(lots.choice(names),)) for name in sorted(chosen)]


@contextmanager
def tag_page(browser, server, project, first):
    with watched_page(browser) as page:
        page.goto(f"{server.url}/tag?project={project.id}")
        page.locator(first).first.wait_for()
        page.locator(".review").evaluate("element => { window.frame = element; }")
        page.evaluate("performance.setResourceTimingBufferSize(10000)")
        page.wait_for_timeout(1000)
        yield page


def enter_times(page, shown, steps=STEPS, pace=PACE):
    times = []
    for _ in range(steps):
        if shown == ".item" and not page.locator(".choices :checked").count():
            page.keyboard.press("1")
        times.append(timed(page, lambda: page.keyboard.press("Enter"), shown, key="Enter"))
        page.wait_for_timeout(pace)
    return times


def search_times(page, labels):
    times = []
    page.keyboard.type(labels[0].name)
    page.get_by_role("option").first.wait_for()
    for label in random.Random(0).sample(labels, STEPS // 5):
        page.keyboard.press("Escape")
        for letter in [each for each in label.name if each.isascii() and each.isalpha()][:5]:
            times.append(timed(page, lambda key=letter: page.keyboard.press(key), ".results"))
            page.wait_for_timeout(60)
    return times


def text(browser, server, home):
    parts = (data.load("reuters21578", part) for part in ("train", "test"))
    project = prepared(home, "Reuters", *parts)
    with watched_page(browser) as page:
        page.goto(f"{server.url}/trade-off?project={project.id}")
        yield "Slider, while dragging (Reuters)", 33, drag_times(page)
    cut(project, 0.2)
    with tag_page(browser, server, project, "[data-row]") as page:
        yield "Enter to next text, 90 labels", 30, enter_times(page, ".item")
        yield "A save acknowledged, meanwhile", None, page.evaluate(SYNCS)
    labels = large_vocabulary()
    project.labels.add(labels)
    with tag_page(browser, server, project, "[data-row]") as page:
        yield f"Enter to next text, {LABELS:,} labels", 30, enter_times(page, ".item")
        yield f"A letter of a search, {LABELS:,} labels", 30, search_times(page, labels)


def drag_times(page):
    page.locator(".vega-embed svg, .vega-embed canvas").first.wait_for()
    page.wait_for_timeout(1500)
    box = page.get_by_role("slider").bounding_box()
    y = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + 0.2 * box["width"], y)
    page.mouse.down()
    times = []
    for share in np.linspace(0.21, 0.9, STEPS):
        x = box["x"] + share * box["width"]
        times.append(
            timed(
                page, lambda x=x: page.mouse.move(x, y), ".vega-embed .mark-rule.role-mark", "input"
            )
        )
        page.wait_for_timeout(20)
    page.mouse.up()
    return times


def pictures(browser, server, home):
    # The features make no difference to painting, and the built-in ones need no download.
    train, new = data.load("miml-scenes", "train")[::5], data.load("miml-scenes", "test")[::2]
    project = prepared(home, "Scenes", train, new, encoder="none")
    with watched_page(browser) as page:
        page.goto(f"{server.url}/trade-off?project={project.id}")
        yield "Slider, while dragging (photographs)", 33, drag_times(page)
    cut(project, 0.5)
    with tag_page(browser, server, project, "[data-row]") as page:
        yield "Enter to next photograph", 30, enter_times(page, ".item")
    cut(project, 0.6, "browsing")
    with tag_page(browser, server, project, "[data-tile]") as page:
        steps = min(40, project.questions.count().waiting // 24 - 1)
        yield "Enter to next screen of 24 photographs", 50, enter_times(page, ".cell", steps, 1000)


def change_times(page, link, selector, meanwhile=lambda: None, times=10):
    """Each change starts from the History page. The first, which loads scripts, is left out."""
    found = []
    for _ in range(times + 1):
        visit(page, "History")
        page.locator("[class*=st-key-change-]").first.wait_for()
        meanwhile()
        settle(page)
        page.evaluate(PAGE_CHANGE, selector)
        visit(page, link)
        found.append(page.evaluate("step"))
        settle(page)
    return found[1:]


def pages(browser, server, home):
    parts = (data.load("reuters21578", part) for part in ("train", "test"))
    project = prepared(home, "Pages", *parts)
    cut(project, 0.2)
    with watched_page(browser) as page:
        page.goto(f"{server.url}/history?project={project.id}")
        for step, (link, selector) in PAGES.items():
            yield f"Page change: {step}", 200, change_times(page, link, selector)
        project.labels.add(large_vocabulary())
        yield f"Page change: Labels, {LABELS:,} labels", 200, change_times(page, *PAGES["Labels"])


def large_batch(browser, server, home):
    """Reuters' test part, repeated under new IDs."""
    new = islice(cycle(data.load("reuters21578", "test")), LARGE_BATCH)
    new = [replace(each, id=f"n{k}") for k, each in enumerate(new)]
    project = prepared(home, "Large", data.load("reuters21578", "train"), new)
    cut(project, 0.2)
    waiting = iter(project.queue.waiting(project.batches.all()[0].id))

    def tag_one():
        row = next(waiting)
        project.tags.save(NewTag(f"tag-{row}", row, ("earn",)))

    with watched_page(browser) as page:
        page.goto(f"{server.url}/history?project={project.id}")
        times = change_times(page, "Trade-off", ".benefit b", tag_one)
        yield f"Page change: Trade-off after a tag, {LARGE_BATCH:,} items", None, times


def launch(browser, _, home):
    times = []
    for _ in range(8):
        with watched_page(browser) as page:
            page.add_init_script(FIRST_PAINT)
            started = time.time()
            with Server(home.path / "empty") as server:
                page.goto(server.url)
                times.append(page.wait_for_function("window.painted").json_value() - 1000 * started)
    yield "Launch to first page painted", 1500, times


def run(description, *steps):
    """Each of `steps` yields names, targets and times. The command line may choose among them."""
    parts = {each.__name__: each for each in steps}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    names, rows = parser.parse_args().only, []
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server, chromium() as browser:
        for name in names:
            for step, target, times in parts[name](browser, server, Home(Path(folder))):
                median, high = np.percentile(times, [50, 95])
                figures = f"{median:.0f}", f"{high:.0f}", target or "", f"{os.getloadavg()[0]:.1f}"
                rows.append([step, len(times), *figures])
                print(*rows[-1], sep="\t", file=sys.stderr)
    table(["Step", "Times", "Median, ms", "95th percentile, ms", "Target, ms", "Load"], rows)


if __name__ == "__main__":
    run(__doc__, text, pictures, pages, large_batch, launch)
