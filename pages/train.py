"""Step 2: train a model, retrain it with new tags, or go back to an earlier one."""

from mlrej.project.workflows.account import ready_to_train
from mlrej_ui.views import models, starting, training
from mlrej_ui.views.common import first, start_page

project = start_page("Train", "The model learns from the items that people have labelled.")
if project.items.kind is None:
    first("This project has no items yet.", "Add items", "collection")

if not training.progress(project):
    if project.models.in_use:
        models.newest(project)
    if project.models.in_use or ready_to_train(project):
        training.controls(project)
    else:
        starting.from_nothing(project)
if project.models.in_use:
    models.learning_curve(project)
    models.earlier(project)
