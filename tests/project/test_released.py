"""Projects saved in every released format still open whole. See scripts/released.py."""

import json
from pathlib import Path

import pytest

from mlrej.project import Home, archive, schema

RELEASED = Path(__file__).parent / "released"


def state(project):
    results = list(project.results())
    items = [result.item for result in results]
    models = [project.models.model(info) for info in project.models.history()]
    return {
        "items": [
            [r.item.id, r.item.text, r.status, [list(each[:2]) for each in r.labels]]
            for r in results
        ],
        "queue": list(project.queue.load()),
        "top probabilities": [
            round(top, 4)
            for model in models
            for top in model.decide(items[-10:]).scores.probabilities.max(axis=1).tolist()
        ],
    }


def test_the_present_format_has_saved_projects():
    assert list(RELEASED.glob(f"{len(schema.STEPS)}-*"))


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*.mlrej")), ids=lambda path: path.stem)
def test_a_released_project_opens_whole(path, tmp_path):
    now, then = (
        state(archive.unpack(Home(tmp_path), path)),
        json.loads(path.with_suffix(".json").read_text()),
    )
    assert now.pop("top probabilities") == pytest.approx(then.pop("top probabilities"), abs=0.01)
    assert now == then
