"""Rebuild sample_data/ with `python -m scripts.samples`."""

from pathlib import Path

from scripts.samples.catalogue import write_catalogue
from scripts.samples.pictures import write_pictures

FOLDER = Path(__file__).parents[2] / "sample_data"
write_catalogue(FOLDER / "catalogue.csv")
write_pictures(FOLDER / "pictures.zip")
