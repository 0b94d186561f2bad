"""The labels that people gave and the model doubts."""

from mlrej_ui import components
from mlrej_ui.views.common import not_before, start_page

project = start_page("Check")
if project.models.in_use is None:
    not_before(
        project, "There is no model yet.\nOnce trained, it points out labels that may be wrong."
    )
address = components.url(f"api/projects/{project.id}")
components.mount("check", f"review check {project.id}", {"address": address}, styles=["review"])
