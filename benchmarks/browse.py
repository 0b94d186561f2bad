"""How quickly the Browse and Labels pages answer: python -m benchmarks.browse [--only NAME ...]

Steps are timed inside the page, as in `benchmarks.browser`. Large collections repeat real records
and photos under new IDs.
"""

import random
import time
from dataclasses import replace
from itertools import cycle, islice

from benchmarks import data
from benchmarks.browser import cut, run
from mlrej.collection import Item
from mlrej.formats import Report
from mlrej.project.workflows import finding
from mlrej.project.workflows.importing import Import
from mlrej.vocabulary import Label
from testkit.harness import watched_page

TRAINED = 3000
SEARCHES = 40

UNTIL_IDLE = """(element, event) => {
    window.step = new Promise((resolve) => addEventListener(event, (input) => {
        const busy = () => element.ariaBusy === "true" || element.textContent.includes("Saving…");
        const look = () => busy()
            ? requestAnimationFrame(look)
            : setTimeout(() => resolve(performance.now() - input.timeStamp));
        requestAnimationFrame(look);
    }, { capture: true, once: true }));
}"""
SCROLL = """async (element, pixels) => {
    const gaps = [];
    for (let last = await new Promise(requestAnimationFrame); gaps.length < 600; ) {
        element.scrollTop += pixels;
        const now = await new Promise(requestAnimationFrame);
        gaps.push(now - last);
        last = now;
    }
    return gaps;
}"""


def timed(page, event, act):
    page.locator(".gallery").evaluate(UNTIL_IDLE, event)
    act()
    return page.evaluate("step")


def repeated(items, n, **changes):
    return (replace(each, id=f"r{k}", **changes) for k, each in enumerate(islice(cycle(items), n)))


def texts(home, n):
    """A model labels a tenth of the items. Of the others, people labelled all."""
    project, train = home.create(f"{n} texts"), data.load("reuters21578", "train")
    Import(project, "first").run(train[:TRAINED], Report())
    new = repeated(data.load("reuters21578", "test"), n // 10, labels=None)
    Import(project, "new").run((replace(each, id=f"n{each.id}") for each in new), Report())
    project.train()
    cut(project, 0.2)
    started = time.process_time()
    records = [
        Item("", each.title, "", each.labels, columns=each.columns)
        for each in data.load("gutenberg", "train")
    ]
    Import(project, "catalogue").run(repeated(records, n - n // 10 - TRAINED), Report())
    imported = time.process_time()
    finding.find(project, finding.Query("a"))
    print(
        f"{n:,} items, CPU seconds: {imported - started:.1f} to import the catalogue, "
        f"{time.process_time() - imported:.1f} to index and list everything"
    )
    return project, [word for each in records for word in each.title.split() if word.isalpha()]


def searching(browser, server, home, n, target):
    project, words = texts(home, n)
    with watched_page(browser) as page:
        started = time.perf_counter()
        page.goto(f"{server.url}/browse?project={project.id}")
        page.locator(".entry .chips").first.wait_for()
        yield f"First opening, {n:,} items", None, [1000 * (time.perf_counter() - started)]
        box, lots = page.get_by_role("searchbox", name="Search", exact=True), random.Random(0)
        queries = [" ".join(lots.sample(words, 1 + k % 2)) for k in range(SEARCHES)]
        times = [timed(page, "input", lambda query=query: box.fill(query)) for query in queries]
        yield f"A search, {n:,} items", target, times
        timed(page, "input", lambda: box.fill(""))
        times = []
        for k in range(SEARCHES // 2):
            choice = page.locator(".filters button").nth(k).get_attribute("data-choice")
            button = page.locator(f'[data-choice="{choice}"]')
            times += [timed(page, "click", button.click) for _ in ("on", "off")]
        yield f"A filter, {n:,} items", target, times
        order = page.get_by_label("Order")
        times = [
            timed(page, "input", lambda name=name: order.select_option(name))
            for name in ("least reliable", "newest", "most reliable", "import") * 3
        ]
        yield f"An order, {n:,} items", target, times
        if n == 100_000:
            yield "A label added to 10,000 items", 1000, bulk_times(page)


def bulk_times(page):
    timed(page, "input", lambda: page.get_by_label("Batch").select_option(index=1))
    times = []
    for name in ("earn", "acq", "grain", "crude", "trade", "ship", "corn", "wheat"):
        page.get_by_role("button", name="Select all").click()
        page.keyboard.press("a")
        page.keyboard.type(name)
        page.locator(".picker").get_by_role("option").first.wait_for()
        times.append(timed(page, "keydown", lambda: page.keyboard.press("Enter")))
    return times


def large(browser, server, home):
    yield from searching(browser, server, home, 100_000, 100)


def million(browser, server, home):
    yield from searching(browser, server, home, 1_000_000, 400)


def page_cpu_seconds(tools):
    metrics = tools.send("Performance.getMetrics")["metrics"]
    return next(each["value"] for each in metrics if each["name"] == "TaskDuration")


def photos(browser, server, home):
    project = home.create("Photos")
    Import(project, "photos").run(repeated(data.load("miml-scenes", "train"), 20_000), Report())
    with watched_page(browser) as page:
        page.goto(f"{server.url}/browse?project={project.id}")
        page.locator(".entry img[src]").first.wait_for()
        page.wait_for_timeout(2000)
        tools = page.context.new_cdp_session(page)
        tools.send("Performance.enable", {"timeDomain": "threadTicks"})
        for pixels in (15, 100):
            before = page_cpu_seconds(tools)
            gaps = page.locator(".found").evaluate(SCROLL, pixels)
            cpu = 1000 * (page_cpu_seconds(tools) - before) / len(gaps)
            dropped = sum(gap > 25 for gap in gaps)
            yield (
                f"A frame of {pixels} pixels, 20,000 photos ({dropped} late, {cpu:.1f} ms CPU)",
                17,
                gaps,
            )


def labels(browser, server, home):
    project = home.create("Headings")
    Import(project, "catalogue").run(data.load("gutenberg", "train")[:10_000], Report())
    names = sorted({name for each in data.load("gutenberg", "train") for name in each.labels})
    headings = (f"{name}--Part {k}" for k in range(20) for name in names)
    project.labels.add(map(Label, islice(headings, 400_000 - project.labels.count())))
    times, sizes = [], []
    for _ in range(8):
        with watched_page(browser) as page:
            page.on("websocket", lambda s: s.on("framereceived", lambda f: sizes.append(len(f))))
            page.goto(f"{server.url}/history?project={project.id}")
            page.locator(".heading").wait_for()
            page.wait_for_timeout(3000)
            sizes.clear()
            started = time.perf_counter()
            page.get_by_role("link", name="Labels").click()
            page.locator("table.labels").wait_for()
            times.append(1000 * (time.perf_counter() - started))
    yield f"The Labels page, 400,000 headings ({sum(sizes) // 1000} kB sent)", 1000, times


if __name__ == "__main__":
    run(__doc__, large, million, photos, labels)
