"""Which methods each preset uses, given the kind and size of the data."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from scipy import sparse

from mlrej.calibration import Calibrator
from mlrej.calibration.context import ContextCalibrator
from mlrej.calibration.platt_by_fold import PlattByFold
from mlrej.collection import Kind
from mlrej.decider import Decider
from mlrej.errors import InputError
from mlrej.features import Featuriser
from mlrej.features.given import GivenFeatures
from mlrej.features.text.words import StemmedWords, TextFeatures
from mlrej.scorers import SCORERS, Scorer
from mlrej.scorers.headings.parts import HeadingParts
from mlrej.scorers.headings.scorer import HeadingScorer
from mlrej.scorers.shortlists import shortlist_length
from mlrej.scores import LabelMatrix, Mask, Views
from mlrej.settings import Settings

_PAPER_SHORTLIST = 256
_COMPOSED_PLACES = 10
_MANY_LABELS = 500
"""Up to here, scoring every label is affordable and a little better."""
FEW_ITEMS = 300
"""Up to here, starting from the labels' names does better than learning from examples alone."""
_MOST_NAMES = 5000


def check(settings: Settings) -> None:
    """Refuse a wrong method or option before any time is spent."""
    decider(settings)
    if settings.scorer:
        SCORERS.create(settings.scorer)


def uses_encoder(settings: Settings, kind: Kind) -> bool:
    if kind == "features" or settings.encoder == "none":
        return False
    if settings.encoder:
        return True
    return settings.preset != "paper" if kind == "image" else settings.preset == "best"


def may_use_names(settings: Settings, kind: Kind) -> bool:
    """Whether nothing in the settings stands against starting from the labels' names."""
    own_way = settings.preset == "paper" or settings.scorer or settings.encoder == "none"
    return kind != "features" and not own_way


def starts_from_names(settings: Settings, listed: Mask, only_way: bool) -> bool:
    """It needs a download, so `fast` does so only if most labels are `listed` in a vocabulary."""
    if only_way:
        return bool(listed.any())
    is_wanted = 2 * listed.sum() > len(listed) or settings.preset == "best"
    return bool(is_wanted) and len(listed) <= _MOST_NAMES


def featuriser(settings: Settings, kind: Kind, cache: Path | None) -> Featuriser:
    paper = settings.preset == "paper"
    words = StemmedWords if paper else TextFeatures
    if uses_encoder(settings, kind):
        from mlrej.features.encoders.encoder import ImageEncoder, TextEncoder

        if kind == "image":
            return ImageEncoder(settings.encoder, cache)
        return words(TextEncoder(settings.encoder, cache))
    if kind == "image":
        from mlrej.features.pictures import ColourTexture

        return ColourTexture()
    if kind == "features":
        if settings.encoder not in ("", "none"):
            raise InputError("An encoder reads texts or pictures, and these items are numbers.")
        return GivenFeatures(rescale=not paper)
    return words()


def fields(settings: Settings) -> tuple[str, ...] | None:
    """None leaves the choice to a trial. The paper reads titles and texts only."""
    return settings.fields or () if settings.preset == "paper" else settings.fields


def matches_names(settings: Settings, kind: Kind) -> bool:
    return kind == "text" and settings.preset != "paper"


def may_compose(settings: Settings, kind: Kind) -> bool:
    return matches_names(settings, kind) and not settings.scorer


def heading_scorer(
    settings: Settings,
    Y: LabelMatrix,
    parts: HeadingParts,
    names: list[Views],
    words: sparse.csr_array,
    fields: list[tuple[int, int]],
) -> Scorer:
    """`names` are those of whole headings, main terms and tails, as views."""
    keep = shortlist_length(Y)
    scorers = [
        SCORERS.create(_ensemble(own[0].shape[0]), seed=settings.seed, keep=keep, names=own)
        for own in names
    ]
    return HeadingScorer(parts, scorers, words, fields, keep + _COMPOSED_PLACES)


def _ensemble(n_labels: int) -> str:
    return "shortlisted" if n_labels > _MANY_LABELS else "ensemble"


def scorer(settings: Settings, views: Views, Y: LabelMatrix, **context: Any) -> Scorer:
    paper = settings.preset == "paper"
    if sparse.issparse(views[0]):
        name = "paper-svm" if paper else _ensemble(Y.shape[1])
    else:
        name = "rbf-svm" if paper else "kernel-ridge"
    keep = max(shortlist_length(Y), _PAPER_SHORTLIST if paper else 0)
    return SCORERS.create(settings.scorer or name, seed=settings.seed, keep=keep, **context)


def calibrator(settings: Settings, **context: Any) -> Calibrator:
    return (
        PlattByFold() if settings.preset == "paper" else ContextCalibrator(settings.seed, **context)
    )


def decider(settings: Settings) -> Decider:
    if settings.preset == "paper":
        thresholds, reliability = f"scut-{settings.objective}", "histogram"
    else:
        thresholds, reliability = "expected-f", "expected"
    return Decider(
        settings.thresholds or thresholds,
        settings.reliability or reliability,
        settings.objective,
        settings.beta,
        settings.seed,
    )
