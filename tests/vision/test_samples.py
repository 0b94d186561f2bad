import csv
import io
from pathlib import Path
from zipfile import ZipFile

from mlrej.images import check_image
from scripts.samples import pictures
from scripts.samples.catalogue import write_catalogue

SAMPLES = Path(__file__).parents[2] / "sample_data"


def test_the_catalogue_is_what_its_generator_writes(tmp_path):
    write_catalogue(tmp_path / "catalogue.csv")
    made, shipped = (folder / "catalogue.csv" for folder in (tmp_path, SAMPLES))
    assert made.read_text("utf-8") == shipped.read_text("utf-8")


def test_the_pictures_are_what_their_generator_labels(tmp_path, monkeypatch):
    monkeypatch.setattr(pictures, "PICTURES", 12)
    pictures.write_pictures(tmp_path / "pictures.zip")
    with ZipFile(tmp_path / "pictures.zip") as made, ZipFile(SAMPLES / "pictures.zip") as shipped:
        table = shipped.read("labels.csv").decode()
        assert table.startswith(made.read("labels.csv").decode())
        for row in csv.DictReader(io.StringIO(table)):
            assert check_image(shipped.read(f"images/{row['file']}")).size == pictures.SAVED
