import io
import json
import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.metrics import f1_score

from testkit.journey import settle, visit

NAMES = ["art", "![](http://127.0.0.1:9/x)", "law"]


@pytest.fixture
def researcher(home, tmp_path):
    """A project of IDs and labels alone, and scores for those 400 items and 100 more."""
    rng = np.random.default_rng(0)
    odds = rng.normal(size=(500, 3)) * 4
    Y = rng.random(odds.shape) < 1 / (1 + np.exp(-odds))
    Y[:, 0] |= ~Y.any(axis=1)
    scores = pd.DataFrame(odds, [f"d{n}" for n in range(500)], NAMES)
    scores.to_csv(tmp_path / "=mine.csv", index_label="id")
    lines = (
        json.dumps({"id": f"d{n}", "labels": np.array(NAMES)[row].tolist()})
        for n, row in enumerate(Y[:400])
    )
    (tmp_path / "labels.jsonl").write_text("\n".join(lines))
    project = home.create("Own scores")
    project.import_files([tmp_path / "labels.jsonl"])
    return project, tmp_path / "=mine.csv", f1_score(Y[:400], odds[:400] > 0, average="micro")


def add(page, menu, name):
    page.get_by_role("combobox", name=re.compile(menu)).fill(name)
    page.get_by_role("option", name=name).first.click()
    page.keyboard.press("Escape")


def download(page, button):
    with page.expect_download() as started:
        page.get_by_role("button", name=button).first.click()
    return started.value.path().read_bytes()


def test_from_own_scores_to_a_comparison_that_can_be_taken_away(page, server, researcher, tmp_path):
    project, scores, plain_f = researcher
    page.goto(f"{server.url}/compare?project={project.id}")
    page.locator("input[type=file]").first.set_input_files(scores)
    expect(page.locator(".notice.error")).to_contain_text("not in the collection: 'd400', 'd401'")
    page.get_by_text("Add IDs that the collection lacks").click()
    expect(page.locator(".notice.error")).to_have_count(0)
    page.locator("input[type=file]").first.set_input_files(scores)
    expect(page.get_by_text("Added =mine.csv #1")).to_be_visible()
    assert (
        len(project.models.decisions(project.models.required(), project.batches.all()[0].id).rows)
        == 100
    )

    add(page, "Threshold rules", "fixed")
    tile = page.locator("dl div", has_text="fixed + margin").locator(".value")
    slider, marker = page.get_by_role("slider"), page.locator("svg.marks .mark-symbol.role-mark")
    expect(marker.locator("path")).to_have_count(6)
    before = marker.inner_html()
    slider.evaluate("input => { input.value = 0; input.dispatchEvent(new Event('input')) }")
    expect(tile).to_have_text(f"{plain_f:.3f}")
    assert marker.inner_html() != before

    add(page, "Reliability measures", "knn-items:k=0")
    expect(page.locator(".notice.error").first).to_contain_text("option k must be a whole number")
    page.get_by_text("One label's scores").click()
    expect(page.get_by_text("The threshold is")).to_be_visible()

    page.get_by_text("Names and figure options").click()
    page.get_by_label("Name of curve 1").fill(NAMES[1])
    page.keyboard.press("Enter")
    page.get_by_text("Paired differences").click()
    expect(page.get_by_text(f"less that of {NAMES[1]}, with")).to_be_visible()
    visit(page, "History")
    expect(slider).to_have_count(0)
    visit(page, "Compare")
    expect(tile).to_be_visible()
    expect(page.get_by_text(f"less that of {NAMES[1]}, with")).to_be_visible()
    settle(page)

    assert NAMES[1] in "".join(ElementTree.fromstring(download(page, "Figure as SVG")).itertext())
    assert b"fixed + margin & " in download(page, "Table as LaTeX")
    table = pd.read_csv(io.BytesIO(download(page, "Table as CSV")))
    again = subprocess.check_output(
        [sys.executable, "-"], input=download(page, "Python for this view"), cwd=tmp_path
    )
    assert len(table) == 6
    pd.testing.assert_frame_equal(pd.read_csv(io.BytesIO(again)), table, check_dtype=False)
    assert (tmp_path / "compare.html").exists()
    assert (tmp_path / "compare.pdf").exists()


def test_a_scorer_trained_for_comparison_leaves_the_model_in_use(page, server, home, tmp_path):
    rows = [
        {"text": f"{word} report {n}", "labels": word} for n in range(20) for word in ("art", "law")
    ]
    pd.DataFrame(rows).to_csv(tmp_path / "items.csv", index=False)
    project = home.create("Rivals")
    project.import_files([tmp_path / "items.csv"])
    first = project.train()
    page.goto(f"{server.url}/compare?project={project.id}")
    page.get_by_role("button", name="Train", exact=True).click()
    expect(page.locator("dt", has_text="paper #2 + scut-micro + histogram")).to_be_visible()
    assert project.models.required() == first
    page.get_by_text("Repeated runs").click()
    page.get_by_role("button", name="Start the runs").click()
    expect(page.get_by_text("standard deviation of 5 runs")).to_be_visible()
