"""See and correct the whole collection."""

from mlrej_ui.views import gallery
from mlrej_ui.views.common import first, start_page

project = start_page("Browse")
if project.items.kind is None:
    first(
        "This project has no items yet.\nHere you will search them and correct their labels.",
        "Add items",
        "collection",
    )

gallery.show(project)
