"""The migration of files in format 1, which named classes and left their constants in the code."""

from typing import Any

from mlrej.model_file.tree import Saved

# fmt: off
_TAGS = {
    "Model": "model", "Settings": "settings", "Labeller": "pipeline", "Explainer": "explainer",
    "Scores": "scores", "HeldOut": "held-out", "Decider": "decider", "Percentile": "percentile",
    "TextFeatures": "words", "WordsAndMeaning": "words", "StemmedWords": "stemmed-words",
    "TfIdf": "tf-idf", "TextEncoder": "text-encoder", "ImageEncoder": "image-encoder",
    "ColourTexture": "colour-texture", "GivenFeatures": "given", "LinearSVM": "linear-svm",
    "ContrastSVM": "contrast-svm", "PaperSVM": "paper-svm", "Ensemble": "ensemble",
    "ShortlistedEnsemble": "shortlisted", "ShortlistedSVM": "shortlisted-svm",
    "Meaning": "encoder-scorer", "KernelRidge": "kernel-ridge", "Kernel": "kernel",
    "Standardised": "standardised", "Ranked": "ranked", "RbfSvm": "rbf-svm", "Platt": "platt",
    "PlattByFold": "platt-by-fold", "ContextCalibrator": "context-calibrator",
    "Context": "context", "Network": "network", "ExpectedF": "expected-f", "Fixed": "fixed",
    "RCut": "rcut", "PCut": "pcut", "SCutMacro": "scut-macro", "SCutMicro": "scut-micro",
    "SCutFBR": "scut-fbr", "MicroExact": "micro-exact", "MetaLabeler": "metalabeler",
    "Muni": "muni", "Expected": "expected", "Histogram": "histogram", "NearestItems": "knn-items",
    "NearestScores": "knn-scores", "Chow": "chow", "Margin": "margin", "Random": "random",
    "Oracle": "oracle",
    # A project's migration turns these two into plain arrays.
    "Trained": "trained", "Scored": "scored",
}
_WORDS = {"encoder": None, "stem_length": 5, "title_weight": 3, "title_words": 30}
_ENSEMBLE = {"sharp_share": 1 / 3, "neighbours": 20}
_ADDED_FIELDS: dict[str, dict[str, Any]] = {
    "model": {"record_": None, "heading_words_": None, "unused_": None},
    "settings": {"fields": None},
    "scores": {"unlisted": None, "unfamiliar": None, "redundant": None},
    "pipeline": {"familiarity_": None, "lessons_": ()},
    "context-calibrator": {"unlisted_": None},
    "platt-by-fold": {"unlisted_": None},
    "expected": {"unlisted_": None, "unlisted_weights_": 0.0},
    "words": _WORDS,
    "stemmed-words": _WORDS,
    "text-encoder": {"size": 256},
    "image-encoder": {"size": 15},
    "colour-texture": {"side": 112, "grid": 7, "directions": 8},
    "ensemble": _ENSEMBLE,
    "shortlisted": _ENSEMBLE,
    "shortlisted-svm": {
        "query_terms": 64, "neighbours": 100, "least_candidates": 64, "vote_weight": 0.15,
        "least_vote": 0.003, "no_margin": -2.0,
    },
    "encoder-scorer": {"share": 1 / 3, "neighbours_": None},
    "standardised": {"farthest": 5},
    "context": {"unlikely": 0.02, "hierarchy": None},
    "network": {"reach": 5},
    "metalabeler": {"scores_read": 12},
}
# fmt: on
_RENAMED_FIELDS = {"labeller_": "pipeline_", "meaning_": "encoder_scorer_"}


def upgrade(class_name: str, fields: dict[str, Any]) -> Saved:
    tag = _TAGS[class_name]
    renamed = {_RENAMED_FIELDS.get(name, name): value for name, value in fields.items()}
    if tag == "model":
        renamed["n_used_"] = len(fields["labels_"])
    return Saved(tag, _ADDED_FIELDS.get(tag, {}) | renamed)
