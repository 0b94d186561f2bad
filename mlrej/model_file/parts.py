"""Everything that a model file may hold.

Tags and field names are the stored format. A class may move or be renamed: change its line here.
A field that is added or renamed needs a migration, as in `format1.py`. Fields include the class
constants that an object's output depends on, so a saved model keeps the values it was trained with.
"""

from typing import NamedTuple


class Part(NamedTuple):
    target: str
    """`module:Class`."""
    fields: str
    optional: str = ""

    @property
    def names(self) -> set[str]:
        return {*self.fields.split(), *self.optional.split()}


def _in(package: str, shared: str, parts: dict[str, tuple[str, ...]]) -> dict[str, Part]:
    """Parts of one package, which all have the `shared` fields."""
    return {
        tag: Part(f"{package}.{target}", f"{shared} {fields}", *optional)
        for tag, (target, fields, *optional) in parts.items()
    }


_WORDS = "encoder weighting_ stem_length title_weight title_words"
_ENCODER = "name name_ fingerprint_"
_SVM = "C keep seed weights_ bias_"
_ENSEMBLE = (
    "keep seed svm_ encoder_scorer_ sharp_ index_ Y_ names_ name_shares_ sharp_share neighbours"
)
_PLATT = "pooling bounded_ centre_ scale_ offsets_ slopes_"
_PILLAI = "objective beta a b a_ b_ baseline_"
_METHOD = "n_labels_ platt_"

# fmt: off
PARTS = _in("mlrej", "", {
    "model": (
        "model:Model",
        "settings kind_ labels_ n_used_ featuriser_ record_ heading_words_ unused_ pipeline_ "
        "explainer_"),
    "unused-labels": (
        "unused.suggester:UnusedLabels",
        "first seed matching_ indexes_ network_ trust_ hierarchy_"),
    "matching": (
        "unused.matching:Matching",
        "owner_ words_ names_ notes_ lengths_ rarity_ first_name_ mentions_ company_ meanings_",
        "centre_"),
    "heading-words": ("composing:HeadingWords", "words_ fields_"),
    "settings": (
        "settings:Settings",
        "preset objective beta scorer thresholds reliability encoder seed fields"),
    "pipeline": (
        "pipeline:Pipeline",
        "settings zero_is_blank scorer_ calibrator_ lessons_ familiarity_ held_out_ decider_"),
    "explainer": ("explain:Explainer", "commonest_word_ by_feature_", "centre_ spread_"),
    "scores": (
        "scores:Scores",
        "labels values n_labels probabilities evidence blank unlisted unfamiliar redundant"),
    "held-out": ("scores:HeldOut", "scores Y folds representative"),
    "decider": (
        "decider:Decider", "thresholds reliability objective beta seed rule_ measure_",
        "percentile_"),
    "percentile": ("reject.percentile:Percentile", "knots_ levels_ scale_"),
}) | _in("mlrej.features", "", {
    "words": ("text.words:TextFeatures", _WORDS),
    "stemmed-words": ("text.words:StemmedWords", _WORDS),
    "name-words": ("text.names:NameWords", f"{_WORDS} shares_"),
    "tf-idf": ("text.tfidf:TfIdf", "max_terms terms_ idf_ unknown_idf_", "row_terms_"),
    "record-fields": ("fields.record:RecordFields", "fields left_out axes_"),
    "field": ("fields.field:Field", "name role weight weighting_ filled_"),
    "text-encoder": ("encoders.encoder:TextEncoder", f"{_ENCODER} size"),
    "image-encoder": ("encoders.encoder:ImageEncoder", f"{_ENCODER} size"),
    "picture-encoder": ("encoders.encoder:PictureEncoder", f"{_ENCODER} size"),
    "named-texts": ("named:NamedTexts", f"{_WORDS} name_words"),
    "named-pictures": ("named:NamedPictures", "looks pictures"),
    "colour-texture": ("pictures:ColourTexture", "side grid directions"),
    "given": ("given:GivenFeatures", "rescale width_ columns_ sparse_", "median_ means_"),
}) | _in("mlrej.scorers", "", {
    "linear-svm": ("linear.svm:LinearSVM", _SVM),
    "contrast-svm": ("linear.svm:ContrastSVM", f"{_SVM} sharp"),
    "paper-svm": ("linear.svm:PaperSVM", f"{_SVM} features"),
    "ensemble": ("ensemble.ensemble:Ensemble", _ENSEMBLE),
    "shortlisted": ("ensemble.shortlisted:ShortlistedEnsemble", _ENSEMBLE),
    "shortlisted-svm": (
        "ensemble.shortlisted:ShortlistedSVM",
        f"{_SVM} index_ Y_ query_terms neighbours least_candidates vote_weight least_vote "
        "no_margin"),
    "encoder-scorer": (
        "ensemble.encoder_scorer:EncoderScorer",
        "keep seed centre_ names_ svm_ neighbours_ share"),
    "encoder-neighbours": (
        "ensemble.encoder_neighbours:EncoderNeighbours",
        "vectors_ Y_ neighbours sharpness vote_weight least_vote"),
    "headings": (
        "headings.scorer:HeadingScorer",
        "parts scorers fields keep by_word_ mains_by_word_ name_lengths_ numbers_ usage_"),
    "heading-parts": (
        "headings.parts:HeadingParts", "mains_ tails_ main_ tail_ n_used_ free_ least_expected_"),
    "heading-usage": (
        "headings.usage:Usage",
        "uses_ main_uses_ tail_uses_ allowed_ suits_ forms_ votes_ value_uses_"),
    "named": (
        "named.scorer:NamedScorer",
        "names listed keep known_ novelty_ name_weights_ likeness_ weights_ uses_ expected_ "
        "blend_"),
    "name-fit": (
        "named.names:NameFit",
        "meanings shares first_names weights likeness_ scales_ rival_ intercept_ company_ "
        "usual_cosines_"),
    "likeness": ("corrections:Likeness", "centres_ columns_"),
    "kernel-ridge": (
        "kernel.kernel_ridge:KernelRidge",
        "max_rows keep seed kernels_ ridge_ landmarks_ weights_"),
    "kernel": ("kernel.choice:Kernel", "distance gamma share"),
    "standardised": ("kernel.distances:Standardised", "centre_ spread_ weights_ farthest"),
    "ranked": ("kernel.distances:Ranked", "pooled scale_ quantiles_", "families_"),
    "rbf-svm": ("kernel.rbf_svm:RbfSvm", f"{_SVM} max_rows centre_ spread_ rows_ gamma_"),
}) | _in("mlrej.calibration", "", {
    "platt": ("platt:Platt", _PLATT),
    "platt-by-fold": ("platt_by_fold:PlattByFold", f"{_PLATT} unlisted_"),
    "context-calibrator": ("context:ContextCalibrator", "seed network_ context_ unlisted_"),
    "as-scored": ("as_scored:AsScored", "hierarchy"),
    "lessons": ("lessons:Lessons", "picked likeness_ weights_ trust_"),
    "unlisted-count": ("unlisted:UnlistedCount", "low_ high_ slopes_ intercept_ most_"),
    "familiarity": ("familiarity:Familiarity", "gauge_ least_"),
    "term-use": ("familiarity:TermUse", "use_ short"),
    "nearness": ("familiarity:Nearness", "scale_ reference_ neighbours"),
    "context": (
        "context:Context",
        "hierarchy pooled_ leads_to_ follows_from_ usual_company_ log_examples_ unlikely"),
    "hierarchy": ("hierarchy:Hierarchy", "broader_ narrower_ apart_"),
    "network": (
        "network:Network",
        "hidden prior seed centre_ spread_ first_ second_ direct_ by_label_ reach"),
}) | _in("mlrej.thresholds", _METHOD, {
    "expected-f": ("expected:ExpectedF", "objective beta thresholds_ lenient_"),
    "fixed": ("fixed:Fixed", "threshold thresholds_"),
    "rcut": ("rcut:RCut", "k rounding k_"),
    "pcut": ("pcut:PCut", "x min_batch shares_ thresholds_"),
    "scut-macro": ("scut:SCutMacro", "beta thresholds_"),
    "scut-micro": ("scut:SCutMicro", "beta thresholds_"),
    "scut-fbr": ("scut:SCutFBR", "beta objective fbr fbr_ thresholds_"),
    "micro-exact": ("scut:MicroExact", "beta rare thresholds_"),
    "metalabeler": ("metalabeler:MetaLabeler", "centre_ scale_ weights_ scores_read"),
    "muni": ("muni:Muni", "approach d threshold_"),
}) | _in("mlrej.reject.measures", _METHOD, {
    "expected": ("expected:Expected", "objective beta weights_ cuts_ unlisted_ unlisted_weights_"),
    "histogram": ("histogram:Histogram", f"{_PILLAI} bins low_ density_ shares_"),
    "knn-items": (
        "neighbours:NearestItems", f"{_PILLAI} k max_items floor_ points_ norms_ outcomes_"),
    "knn-scores": ("neighbours:NearestScores", f"{_PILLAI} k top_ range_ edges_ shares_"),
    "chow": ("baselines:Chow", "fp_cost fn_cost review_cost rate_"),
    "margin": ("baselines:Margin", "thresholds_"),
    "random": ("baselines:Random", "seed"),
    "oracle": ("oracle:Oracle", "objective beta"),
})
# fmt: on
