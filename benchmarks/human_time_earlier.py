"""Version 0.1's side of `human_time.py`, which runs this with that version on its path.

Answers taught that version nothing, so one plan is followed to its end.
"""

import json
import sys
from pathlib import Path

from mlrej import formats
from mlrej.estimate import Estimate
from mlrej.evaluation.learning import first_batch
from mlrej.model import Model
from mlrej.reject.modes import compare_modes, simulate
from mlrej.reject.time_model import TimeModel
from mlrej.scores import encode_labels

paths, order, target = json.load(sys.stdin)
items = [item for path in paths for item in formats.read([Path(path)])]
items, times = [items[at] for at in order], TimeModel()
names = {name for item in items for name in item.labels}
first = set(first_batch(len(items), len(names)).tolist())
tagged, rest = ([x for n, x in enumerate(items) if (n in first) == it] for it in (True, False))
given = sum(len(item.labels) for item in tagged)

model = Model().fit(tagged)
decisions, estimate = model.decide(rest), Estimate.of(model.decider(), model.held_out_)
Y = encode_labels([x.labels for x in rest], [*model.labels_, *sorted(names - set(model.labels_))])
modes = compare_modes(estimate.decisions, estimate.Y, times, batch_size=len(rest))
low, high, best = 0.0, len(items) / 300, None
for _ in range(12):
    hours = (low + high) / 2
    plan = estimate.plan(decisions, modes.recommended(hours), hours=hours)
    finished, seconds = simulate(plan, decisions, Y, times)
    tp = Y.multiply(finished).sum()
    reached = 2 * (tp + given) / (Y.sum() + finished.sum() + 2 * given) >= target
    low, high, best = (low, hours, seconds) if reached else (hours, high, best)
print(json.dumps([len(tagged), best + times.tagging(len(tagged), given)]))
