"""The whole job on a real catalogue, where the model is poor."""

import gzip
import json
import re

import pytest

from testkit import corpus, journey


def test_the_export_holds_what_the_page_said(page, server, data, tmp_path):
    page.set_default_timeout(240_000)
    with gzip.open(data / "gutenberg" / "test.jsonl.gz") as file:
        records = [json.loads(line) for line in file]
    truth = {str(record["id"]): set(record.pop("labels")) for record in records}
    page.goto(server.url)
    journey.create(page, "Catalogue")
    journey.upload(page, data / "gutenberg" / "train.jsonl.gz")
    journey.upload(page, corpus.write(tmp_path / "intake.jsonl", records))
    journey.click(page, "Next: train a model")
    opening = page.get_by_text(re.compile("mlrej can finish at most .* of the 9,349 items"))
    opening.wait_for()
    page.get_by_role("button", name="Try main terms").wait_for()
    tiles = journey.drag(page, 1)
    journey.click(page, "Send 93 items to review")
    page.get_by_role("button", name="Save and next").wait_for()
    page.wait_for_timeout(800)
    for _ in range(5):
        page.keyboard.type("Short stories")
        page.get_by_role("option").first.wait_for()
        page.keyboard.press("Enter")
        page.keyboard.press("Enter")
    page.get_by_text("5 of 93").wait_for()
    page.get_by_text("All saved").wait_for()

    rows = [row for row in journey.export(page) if row["id"] in truth]
    automatic = [row for row in rows if row["status"] == "automatic"]
    assert f"{len(automatic):,}" == tiles["Automatic items"][0]
    assert f"{sum(row['status'] == 'unlabelled' for row in rows):,}" == tiles["Left unlabelled"][0]
    assert not any(row["labels"] in ("", "(none)") for row in automatic)
    pairs = [(set(row["labels"].split("|")), truth[row["id"]]) for row in automatic]
    f = 2 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)
    print(f"measured {f:.3f} on {len(pairs)} items;", tiles)
    assert f > 0.5
    assert f == pytest.approx(float(tiles["F, automatic items"][0]), abs=0.05)
