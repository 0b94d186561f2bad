"""Measure the automatic labels on a random sample, and report on them."""

from mlrej_ui.views import auditing
from mlrej_ui.views.common import choose_batch, first, start_page

project = start_page(
    "Audit", "Tag a random sample of the automatic items to measure how good their labels are."
)
batches = [batch for batch in project.batches.all() if batch.cut]
if not batches:
    first("No item has automatic labels yet.", "Choose the trade-off", "trade_off")

batch = choose_batch(batches)
audit = project.audit(batch)
result = audit.result()
if result:
    auditing.measurements(project, batch, audit, result)
auditing.sample(project, batch, audit, result)
auditing.report(project, batch)
