"""Learning from the rest of a record."""

from dataclasses import replace

import numpy as np
import pymarc
import pytest
from click.testing import CliRunner
from PIL import Image

from mlrej import formats
from mlrej.cluster import _portable
from mlrej.collection import Item, Photo
from mlrej.errors import InputError
from mlrej.features.fields.field import broader_classes
from mlrej.formats import Report
from mlrej.model import Model
from mlrej.project import Home
from mlrej.project.workflows.importing import Import
from mlrej.settings import Settings
from mlrej_ui.commands import projects

SUBJECTS = ["Birds", "Ships", "Music", "Law", "Chess", "Rome"]


def records(n, seed):
    """Titles say nothing, and each author keeps to one subject four times in five."""
    rng = np.random.default_rng(seed)
    items = []
    for number in range(n):
        author = rng.integers(30)
        label = SUBJECTS[author % 6 if rng.random() < 0.8 else rng.integers(6)]
        columns = {
            "Author": f"Writer {author}",
            "series": f"Series {rng.integers(20)}",
            "language": "eng",
            "domains": f"d{SUBJECTS.index(label)}",
            "extra": f"x{SUBJECTS.index(label)}",
            "notes": f"About {label}",
        }
        title = " ".join(f"w{word}" for word in rng.integers(60, size=5))
        items.append(Item(f"{seed}-{number}", title, labels=(label,), columns=columns))
    return items


def bare(items):
    return [replace(item, columns={}) for item in items]


def used(model):
    return [name for name, objection in model.fields_.items() if not objection]


def accuracy(model, items):
    best = model.scores(items).labels[:, 0]
    return np.mean([model.labels_[n] in item.labels for n, item in zip(best, items, strict=True)])


TRAIN, NEW = records(400, 0), records(200, 1)


@pytest.fixture(scope="module")
def model():
    return Model().fit(TRAIN, new=NEW)


def test_only_a_field_that_helps_and_gives_nothing_away_is_used(model):
    assert used(model) == used(Model().fit(TRAIN)) == ["Author"]
    assert accuracy(model, NEW) > 0.7


def test_a_field_that_new_items_lack_is_left_out():
    assert Model().fit(TRAIN, new=bare(NEW)).fields_["Author"] == "the new items lack it"


def test_one_new_item_without_a_field_that_many_lack_does_not_rule_it_out():
    items = TRAIN[:300] + bare(TRAIN[300:])
    assert used(Model().fit(items, new=bare(NEW[:1]))) == ["Author"]
    assert used(Model().fit(items, new=bare(NEW[:5]))) == []


def test_a_later_batch_without_the_field_is_not_trusted(model):
    assert model.scores(bare(NEW)).unfamiliar.all()
    assert model.lacking(bare(NEW)) == ["Author"]
    assert model.scores(NEW).unfamiliar.mean() < 0.1


def test_a_project_says_what_a_batch_lacks_and_training_mends_it(tmp_path):
    def run(command):
        return CliRunner().invoke(projects.project, [command, "P", "--home", str(tmp_path)]).output

    project = Home(tmp_path).create("P")
    Import(project, "old").run(TRAIN, Report())
    assert "also reads: Author" in run("train")
    Import(project, "new").run((replace(item, labels=None) for item in bare(NEW)), Report())
    assert "lacks: Author. Items that lack" in run("label")
    assert "Author" not in run("train")


def test_the_user_can_overrule_the_choice():
    assert used(Model(Settings(fields=["DOMAINS"])).fit(TRAIN)) == ["domains"]
    assert used(Model(Settings(fields=())).fit(TRAIN)) == []
    with pytest.raises(InputError, match="no field 'colour'"):
        Model(Settings(fields=("colour",))).fit(TRAIN)


def test_fields_survive_saving_a_cluster_and_another_spelling(model, tmp_path):
    model.save(tmp_path / "model.npz")
    respelled = [replace(item, columns={"author": item.columns["Author"]}) for item in NEW]
    carried = [_portable(item, used(model)) for item in respelled]
    found = Model.load(tmp_path / "model.npz").scores(carried)
    assert np.array_equal(found.probabilities, model.scores(NEW).probabilities)


@pytest.mark.parametrize(
    ("number", "classes"),
    [
        ("823.91", ["8##", "82#", "823", "823 .9", "823 .91"]),
        ("DA69", ["d", "da", "da 6#", "da 69"]),
    ],
)
def test_broader_classes(number, classes):
    assert list(broader_classes(number)) == classes


def test_a_caption_counts_and_a_file_name_does_not(tmp_path):
    rng, photos = np.random.default_rng(0), []
    for item in TRAIN[:240]:
        path = tmp_path / f"{item.labels[0]} {item.id}.png"
        Image.fromarray(rng.integers(256, size=(16, 16, 3), dtype=np.uint8)).save(path)
        caption = f"seen near place{SUBJECTS.index(item.labels[0])}"
        photos.append(Item(path.name, path.stem, caption, item.labels, Photo(path)))
    fit = Model(Settings(encoder="none")).fit
    assert accuracy(fit(photos[:180], new=photos[180:]), photos[180:]) > 0.8
    named = [replace(photo, text="") for photo in photos]
    assert used(fit(named[:180], new=named[180:])) == []


def test_marc_gives_the_whole_record_but_not_its_subjects_in_another_script(tmp_path):
    record = pymarc.Record(force_utf8=True)
    record.add_field(pymarc.Field("008", data=" " * 35 + "rus d"))
    for tag, *subfields in [
        ("082", "a891.73"),
        ("245", "aVoina i mir"),
        ("650", "aWar"),
        ("700", "aMaude, Louise,"),
        ("700", "aMaude, Aylmer,"),
        ("880", "6245-01", "aВойна и мир"),
        ("880", "6650-02", "aСражения"),
    ]:
        coded = [pymarc.Subfield(each[0], each[1:]) for each in subfields]
        record.add_field(pymarc.Field(tag, pymarc.Indicators(" ", "0"), coded))
    (tmp_path / "one.mrc").write_bytes(record.as_marc())
    [item] = formats.read([tmp_path / "one.mrc"])
    assert item.columns == {
        "contributors": "Maude, Louise; Maude, Aylmer",
        "class number": "891.73",
        "language": "rus",
        "original script": "Война и мир",
    }


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("Primary", "{label}"),
        ("Classification", "{label}"),
        ("Series", "{main}"),
        ("Notes", "Indexed under {main}"),
        ("Authority", "sh{code}"),
    ],
)
def test_a_column_that_gives_away_one_label_of_several_is_left_out(name, cell):
    rng, items = np.random.default_rng(0), []
    for item in TRAIN + NEW:
        [main] = item.labels
        labels = (f"{main}--History", *(f"Other {n}" for n in rng.choice(40, 2, replace=False)))
        given = cell.format(label=labels[0], main=main, code=SUBJECTS.index(main))
        items.append(replace(item, labels=labels, columns={name: given}))
    model = Model().fit(items[:400], new=items[400:])
    assert model.fields_ == {name: "it may give the labels away"}
