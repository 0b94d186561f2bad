import streamlit as st

from mlrej_ui.views import common, compare, compare_scorers

project = common.start_page(
    "Compare", "Overlay scorers, threshold rules and reliability measures, without retraining."
)
if not project.items.counts().items:
    common.first("Add items first. IDs and labels are enough.", "Go to Collection", "collection")
with st.container():
    compare_scorers.show_newest(project)

with st.container():
    if not (models := project.models.history()):
        common.notice("There is nothing to compare yet. Train a scorer, or bring your own scores.")
    elif not (contenders := compare.choose(project, models)):
        common.notice("Choose at least one scorer, one rule and one measure.")
    elif results := compare.judge(project, contenders):
        rate = compare.curves(results)
        compare.downloads(project, contenders, compare.table(results, rate), rate)
        one_label = st.expander("One label's scores and threshold", on_change="rerun")
        if one_label.open:
            with one_label:
                compare.one_label(project, contenders, results)

training, bringing = st.columns(2, border=True)
with training:
    compare_scorers.train_another(project)
with bringing:
    compare_scorers.bring_scores(project)
