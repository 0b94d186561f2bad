"""Large collections: time and peak memory of each command, and how soon each page opens.

python -m benchmarks.large [SIZE ...] [--collection NAME] [--only label project]

The items are synthetic: real texts, each with a stretch replaced by one from another text.
"""

import argparse
import random
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec

from benchmarks import data
from benchmarks.decided import table
from mlrej.project import Home
from testkit.harness import Server, chromium, watched_page

PAGES = (
    *("Train", "Trade-off", "Tag", "Export", "Browse", "Labels"),
    *("Check", "Audit", "Compare", "History", "Collection"),
)
OPEN = """(link) => new Promise((resolve) => {
    const app = document.querySelector("[data-testid=stApp]"), start = performance.now();
    const idle = () => app.dataset.testScriptState === "notRunning";
    new MutationObserver((_, observer) => {
        if (!idle()) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
    }).observe(app, { attributeFilter: ["data-test-script-state"] });
    link.click();
})"""
# Run from a small process, because a child's peak memory starts at that of its parent.
MEASURE = """import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print([time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024])"""


def write_items(path, size, collection):
    real, lots = data.load(collection, "test"), random.Random(0)
    with path.open("wb") as file:
        for number in range(size):
            item, other = real[number % len(real)], lots.choice(real).text
            length = len(item.text) // 10
            cut, source = lots.randint(0, len(item.text)), lots.randint(0, len(other))
            text = item.text[:cut] + other[source : source + length] + item.text[cut + length :]
            line = {"id": f"made-{number}", "title": item.title, "text": text}
            file.write(msgspec.json.encode(line) + b"\n")


def mlrej(*arguments):
    """Run a command, and return its seconds, CPU seconds and peak megabytes."""
    command = [sys.executable, "-c", MEASURE, sys.executable, "-m", "mlrej_ui", *arguments]
    return msgspec.json.decode(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def project_steps(home, train, new):
    def project(command, *arguments):
        return mlrej("project", command, "large", *arguments, "--home", home)

    for step in (["create"], ["add", train], ["train"]):
        project(*step)
    yield "`mlrej project add`", project("add", new)
    yield "`mlrej project label`, with the cut", project("label")
    for ending in ("csv", "jsonl"):
        yield f"`mlrej project export`, {ending}", project("export", home / f"out.{ending}")
        (home / f"out.{ending}").unlink()


def page_times(home):
    """Milliseconds from a click on each page's link until its script has ended and been painted."""
    times = {name: [] for name in PAGES}
    project = Home(home).listing().projects[0]
    with (
        Server(home, stdout=sys.stderr) as server,
        chromium() as browser,
        watched_page(browser, viewport={"width": 1600, "height": 900}) as page,
    ):
        page.goto(f"{server.url}/?project={project.id}")
        for name in 2 * PAGES:
            page.locator("[data-test-script-state=notRunning]").wait_for()
            page.wait_for_timeout(1500)
            link = page.get_by_test_id("stTopNavLink").filter(has_text=name)
            times[name].append(link.first.evaluate(OPEN))
    return times


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[100_000, 1_000_000])
    parser.add_argument("--collection", default="reuters21578", choices=data.FILES)
    parser.add_argument("--only", nargs="+", choices=["label", "project"])
    given = parser.parse_args()
    train, steps, pages = data.path(given.collection, "train"), {}, []
    for size in given.sizes:
        with TemporaryDirectory() as temporary:
            home, new = Path(temporary, "home"), Path(temporary, "new.jsonl")
            write_items(new, size, given.collection)
            if "label" in (given.only or ["label"]):
                cost = mlrej("label", train, new, "-o", new.with_name("out.jsonl"))
                steps.setdefault("`mlrej label`, with training", []).append(cost)
            if "project" in (given.only or ["project"]):
                for step, cost in project_steps(home, train, new):
                    steps.setdefault(step, []).append(cost)
                pages.append(page_times(home))
    header = [each for size in given.sizes for each in (f"{size:,}: s", "CPU s", "MB")]
    rows = [
        [step, *(f"{x:,.0f}" for cost in costs for x in cost), f"{costs[-1][0] / costs[0][0]:.1f}"]
        for step, costs in steps.items()
    ]
    table(["Command", *header, "Times as long"], rows)
    if pages:
        header = [each for size in given.sizes for each in (f"{size:,}: first, ms", "again")]
        rows = [[name, *(f"{ms:,.0f}" for each in pages for ms in each[name])] for name in PAGES]
        table(["Page", *header], rows)


if __name__ == "__main__":
    main()
