"""Features in which items can be compared with the names of labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mlrej.collection import Item
from mlrej.features.encoders.encoder import ImageEncoder, PhraseEncoder, PictureEncoder
from mlrej.features.text.names import NameWords
from mlrej.features.text.words import TextFeatures
from mlrej.scores import Floats, LabelMatrix, Views
from mlrej.utils.progress import Progress, silent, span


@dataclass
class NamedTexts(TextFeatures):
    """Words, the encoder's vectors, and which words of the labels' names a text has."""

    name_words: NameWords | None = None

    def fit_transform(
        self, items: Sequence[Item], Y: LabelMatrix | None, progress: Progress = silent
    ) -> Views:
        return self._with_names(items, super().fit_transform(items, Y, progress))

    def transform(self, items: Sequence[Item], progress: Progress = silent) -> Views:
        return self._with_names(items, super().transform(items, progress))

    def meanings(self, phrases: Sequence[str], progress: Progress = silent) -> Floats:
        assert self.encoder
        return np.asarray(self.encoder.transform(as_items(phrases), progress)[0])

    def _with_names(self, items: Sequence[Item], views: Views) -> Views:
        assert self.name_words
        return [*views, self.name_words.rows(items).sign()]


@dataclass
class NamedPictures:
    """DINOv2's vectors, which learn best from examples, and SigLIP's, which match phrases."""

    looks: ImageEncoder
    pictures: PictureEncoder

    def fit_transform(
        self, items: Sequence[Item], Y: LabelMatrix | None, progress: Progress = silent
    ) -> Views:
        [meanings] = self.pictures.fit_transform(items, Y, span(progress, 0, 0.5))
        return [np.hstack(self.looks.fit_transform(items, Y, span(progress, 0.5, 1))), meanings]

    def transform(self, items: Sequence[Item], progress: Progress = silent) -> Views:
        [meanings] = self.pictures.transform(items, span(progress, 0, 0.5))
        return [np.hstack(self.looks.transform(items, span(progress, 0.5, 1))), meanings]

    def meanings(self, phrases: Sequence[str], progress: Progress = silent) -> Floats:
        return phrase_vectors(phrases, self.pictures.name_, self.pictures.cache_folder, progress)


def phrase_vectors(
    phrases: Sequence[str], name: str = "", cache: Path | None = None, progress: Progress = silent
) -> Floats:
    """To be compared with those of the `PictureEncoder` of that name."""
    return PhraseEncoder(name, cache).fit_transform(as_items(phrases), None, progress)[0]


def as_items(phrases: Sequence[str]) -> list[Item]:
    return [Item("", text=phrase) for phrase in phrases]
