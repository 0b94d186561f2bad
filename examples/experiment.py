"""A reliability measure of one's own beside two of mlrej's, on two scorers, over repeated splits.

In a checkout: python examples/experiment.py
It prints two tables, and writes these and the figures to the folder `entropy-results`.
"""

from scipy.special import entr
from sklearn.naive_bayes import MultinomialNB

from mlrej import run_experiment


def entropy(probabilities):
    """Higher must mean more reliable, hence the minus."""
    return -(entr(probabilities) + entr(1 - probabilities)).sum(axis=1)


results = run_experiment(
    "sample_data/catalogue.csv",
    scorers={"mlrej": "", "Naive Bayes": MultinomialNB(alpha=0.01)},
    reliability={"Entropy": entropy, "Expected F": "expected", "Margin": "margin"},
    runs=3,
    folder="entropy-results",
    progress=print,
)
print(results.table(["f", "finished_f", "aurc"], r_max=0.2))
print(results.differences(baseline="mlrej + Entropy"))
results.save("entropy-results", bands=True)
