from collections import Counter

import pytest

from mlrej import formats
from mlrej_ui.paths import SAMPLES
from testkit import journey
from testkit.harness import Server


@pytest.mark.parametrize("sample", ["catalogue.csv", "pictures.zip"])
def test_upload_train_drag_tag_restart_export(page, tmp_path, sample):
    with Server(tmp_path) as server:
        page.goto(server.url)
        journey.create(page, "Spring intake")
        journey.upload(page, SAMPLES / sample)
        journey.visit(page, "Train")
        if sample == "pictures.zip":
            page.get_by_text("Expert options").click()
            page.get_by_text("Built-in features only").click()
            journey.settle(page)
        journey.click(page, "Train", exact=True)
        page.get_by_text("training goes on").wait_for()
        page.reload()
        journey.visit(page, "Trade-off")
        at_zero, at_twenty, rows = journey.review_and_export(page, server)

    f = "F, automatic items"
    assert 0.7 < float(at_zero[f][0]) < float(at_twenty[f][0])
    items = list(formats.read([SAMPLES / sample]))
    new = sum(item.labels is None for item in items)
    assert [row["id"] for row in rows] == [item.id for item in items]
    assert Counter(row["status"] for row in rows) == {
        "imported": len(items) - new,
        "automatic": new - new // 5,
        "tagged": 20,
        "review": new // 5 - 20,
    }
    sources = {"automatic": {"automatic"}, "tagged": {"confirmed", "added"}, "review": set()}
    for row in rows:
        given = set(filter(None, row["label_sources"].split("|")))
        assert given <= sources.get(row["status"], {"imported"})
