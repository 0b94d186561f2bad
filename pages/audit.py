"""Measure the automatic labels on a random sample, and report on them."""

from mlrej.project.workflows.account import needs_audit
from mlrej_ui.views import auditing
from mlrej_ui.views.common import choose_batch, not_before, start_page

project = start_page(
    "Audit", "Tag a random sample of the automatic items to measure how good their labels are."
)
batches = [batch for batch in project.batches.all() if batch.cut]
audited = [batch for batch in batches if batch.id == project.tags.just_audited()]
unchecked = [batch for batch in batches if needs_audit(project, batch)]
batch = choose_batch(batches, audited or unchecked)
if batch is None:
    not_before(
        project,
        "No item has automatic labels yet.\nThey get them once you have chosen how much to review.",
    )

audit = project.audit(batch)
result = audit.result()
if result:
    auditing.measurements(project, batch, audit, result)
auditing.earlier(project, batch)
auditing.sample(project, batch, audit, result)
auditing.report(project, batch)
