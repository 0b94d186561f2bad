import numpy as np

from mlrej.scores import NEVER
from mlrej.thresholds import RULES


def test_a_label_that_could_not_be_learned_is_not_given_to_everything():
    scores, Y = np.full((20, 1), -5.0), np.zeros((20, 1))
    scores[0], Y[0] = NEVER, 1
    assert not RULES.create("scut-macro").fit(scores, Y).choose(scores[1:]).any()
