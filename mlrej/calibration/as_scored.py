"""For a scorer that works out its own probabilities."""

from dataclasses import dataclass

from mlrej.calibration.hierarchy import Hierarchy
from mlrej.scores import Ints, LabelMatrix, Scores


@dataclass
class AsScored:
    hierarchy: Hierarchy | None = None

    def fit_out_of_fold(self, scores: Scores, Y: LabelMatrix, folds: Ints) -> Scores:
        return self.calibrate(scores)

    def calibrate(self, scores: Scores) -> Scores:
        return self.hierarchy.mark_redundant(scores) if self.hierarchy else scores
