"""What a model needs in order to start from the names of its labels."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mlrej.collection import Item, Kind
from mlrej.features.encoders.encoder import ImageEncoder, PictureEncoder, TextEncoder
from mlrej.features.named import NamedPictures, NamedTexts
from mlrej.features.text.names import NameWords
from mlrej.scorers.corrections import unit_rows
from mlrej.scorers.named.names import NameFit
from mlrej.scores import Floats, Views
from mlrej.utils.progress import Progress
from mlrej.vocabulary import Label, description, words_of

Named = NamedTexts | NamedPictures


def featuriser(
    kind: Kind, encoder: str, labels: Sequence[Label], items: Sequence[Item], cache: Path | None
) -> Named:
    if kind == "image":
        return NamedPictures(ImageEncoder(encoder, cache), PictureEncoder("", cache))
    words = NameWords().fit([name for label in labels for name in _names(label)], items)
    return NamedTexts(TextEncoder(encoder, cache), words)


def meanings(fitted: Named, labels: Sequence[Label], progress: Progress) -> Floats:
    """A label's meaning lies midway between that of its name and that of its whole description."""
    phrases = [words_of(label.name) for label in labels] + [description(x) for x in labels]
    names, descriptions = np.split(fitted.meanings(phrases, progress), 2)
    return np.asarray(unit_rows(names + descriptions))


def name_fit(
    fitted: Named, labels: Sequence[Label], meanings: Floats, collection: Views
) -> NameFit:
    fit = NameFit(meanings)
    if isinstance(fitted, NamedTexts) and fitted.name_words:
        counts = [len(_names(label)) for label in labels]
        fit.shares = fitted.name_words.shares_.T.tocsr()
        fit.first_names = np.cumsum(counts) - counts
    return fit.fit(collection)


def _names(label: Label) -> list[str]:
    return [words_of(label.name), *label.synonyms]
