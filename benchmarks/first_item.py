"""From no labelled item: the wait for the first suggestions, and the step to the next item.

The encoders are on the disk and no item has been embedded. The step is timed while the follower
embeds the collection and learns from each tag, and again with the follower off.
"""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
from huggingface_hub.constants import HF_HUB_CACHE

from benchmarks import data
from benchmarks.decided import table
from benchmarks.human_time import TARGETS, unlabelled_project
from testkit.harness import Server, chromium, watched_page
from testkit.journey import click

TAGS = 18
_STEP = """async (root) => {
  const shown = () => root.getRootNode().querySelector("[data-row]")?.dataset.row;
  const [before, start] = [shown(), performance.now()];
  root.click();
  while (shown() === before) await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
  return performance.now() - start;
}"""


def measure(browser, items, follow):
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(HF_HUB_CACHE=HF_HUB_CACHE, XDG_CACHE_HOME=scratch, MLREJ_FOLLOW=follow)
        project = unlabelled_project(Path(scratch) / "home", items)
        with Server(Path(scratch) / "home") as server, watched_page(browser) as page:
            page.goto(f"{server.url}/train?project={project.id}")
            click(page, "Tag a first batch")
            start, steps = time.monotonic(), []
            page.locator(".rows .score" if follow == "1" else "[data-row]").first.wait_for()
            waited = time.monotonic() - start
            for _ in range(TAGS):
                page.wait_for_timeout(1200)
                if not page.locator(".rows :checked").count():
                    page.keyboard.press("0")
                steps.append(page.get_by_role("button", name="Save and next").evaluate(_STEP))
            project.job("follow").cancel()
        return f"{waited:.1f}", f"{np.median(steps):.0f}", f"{max(steps):.0f}"


if __name__ == "__main__":
    with chromium() as browser:
        rows = [
            [
                name,
                {"1": "on", "0": "off"}[follow],
                *measure(browser, data.load(name, "test"), follow),
            ]
            for name in TARGETS
            for follow in "10"
        ]
    table(["Collection", "Follower", "First item, s", "Next item, ms", "Slowest"], rows)
