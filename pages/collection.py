from mlrej_ui.views.common import start_page

start_page("collection")
