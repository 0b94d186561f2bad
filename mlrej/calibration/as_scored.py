"""For a scorer that works out its own probabilities."""

from dataclasses import dataclass

from mlrej.scores import Ints, LabelMatrix, Scores


@dataclass
class AsScored:
    def fit_out_of_fold(self, scores: Scores, Y: LabelMatrix, folds: Ints) -> Scores:
        return scores

    def calibrate(self, scores: Scores) -> Scores:
        return scores
